// The faults that stock PostgreSQL is known to have. Each function explains a finding that is that
// very fault: the same loss, inside the same window, with the same failure. A build that never
// closes the window has a fault of its own, however alike it looks.
#pragma once

#include <optional>
#include <string>

#include "walcrash/scenario/scenario.h"

namespace walcrash::postgres {

std::optional<std::string> known_recycling_race(scenario::Calls calls,
                                                const result::Finding& finding);
std::optional<std::string> known_torn_state_file(scenario::Calls calls,
                                                 const result::Finding& finding);
std::optional<std::string> known_wrong_epoch(scenario::Calls calls, const result::Finding& finding);
std::optional<std::string> known_short_partial(scenario::Calls calls,
                                               const result::Finding& finding);

}  // namespace walcrash::postgres
