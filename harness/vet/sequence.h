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

// The calls of several runs of one build.
using Runs = std::vector<std::vector<result::Call>>;

// Sets the counts and the sequence, without the calls whose number or place differs as much between
// the runs of one build.
void compare_steady_calls(const result::Builds<Runs>& runs, result::ScenarioReview& review);

}  // namespace walcrash::vet
