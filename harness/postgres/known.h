// The faults that stock PostgreSQL is known to have, from the files of known/.
//
// A finding is that very fault only with the same loss, inside the same window, and with the same
// failure. A build that never closes the window has a fault of its own, however alike it looks.
#pragma once

#include <optional>
#include <string>

#include "walcrash/scenario/scenario.h"

namespace walcrash::postgres {

// The explanation, if the finding is a known fault.
std::optional<std::string> known_fault(scenario::Calls calls, const result::Finding& finding);

// Makes each known fault one finding, which is the same in every version and under every model,
// whichever calls show it.
void unify_known_faults(result::Result& result);

}  // namespace walcrash::postgres
