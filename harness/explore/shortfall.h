// Says in sentences how far a search got.
#pragma once

#include <string>
#include <vector>

#include "walcrash/findings/trace_description.h"
#include "walcrash/search/search.h"

namespace walcrash::explore {

// For a search that did not cover every state: why, what it did finish, and where the states are.
std::vector<std::string> shortfall(const search::Coverage& coverage,
                                   const findings::TraceDescription& story);

// For the search without the repairs, which follows that with them, if it was cut short.
std::string unrepaired_note(const search::Coverage& coverage, std::uint32_t sector);

// For the search at 512 bytes that follows a proof.
std::string fine_tears_note(const search::Coverage& coverage);

}  // namespace walcrash::explore
