// Says in sentences how far a search got.
#pragma once

#include <string>
#include <vector>

#include "walcrash/findings/trace_description.h"
#include "walcrash/search/plan.h"

namespace walcrash::explore {

// For a search that did not finish its rung: why, what it did finish, and where the states are.
std::vector<std::string> coverage_text(const search::Coverage& coverage,
                                       const findings::TraceDescription& description);

// For a proof that will not fit in the time.
std::string estimate_text(const search::Estimate& estimate);

// For the search at 512 bytes that follows a proof.
std::string fine_tears_text(const search::Coverage& coverage);

}  // namespace walcrash::explore
