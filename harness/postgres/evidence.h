// Whether a trace shows what its scenario is about. Each returns what is missing.
#pragma once

#include <optional>

#include "walcrash/scenario/scenario.h"

namespace walcrash::postgres {

std::optional<scenario::Miss> missed_commits(scenario::Calls calls);
std::optional<scenario::Miss> missed_creation(scenario::Calls calls);
std::optional<scenario::Miss> missed_recycling(scenario::Calls calls);
std::optional<scenario::Miss> missed_window(scenario::Calls calls);
std::optional<scenario::Miss> missed_state_files(scenario::Calls calls);
std::optional<scenario::Miss> missed_straddler(scenario::Calls calls);
std::optional<scenario::Miss> missed_padding(scenario::Calls calls);

}  // namespace walcrash::postgres
