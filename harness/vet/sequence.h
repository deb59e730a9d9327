// How two runs' calls differ. Numbers in paths are masked, and sizes, processes and injected
// faults are left out.
#pragma once

#include <vector>

#include "walcrash/result/review.h"
#include "walcrash/scenario/scenario.h"

namespace walcrash::vet {

// Those that differ, sorted by the call.
std::vector<result::CallCount> compare_counts(scenario::Calls baseline, scenario::Calls patched);

// A diff with a line of context, in which a stretch of calls that repeats is one line.
std::vector<result::SequenceLine> compare_sequences(scenario::Calls baseline,
                                                    scenario::Calls patched);

}  // namespace walcrash::vet
