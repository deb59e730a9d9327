// `--faults each` for code in this process.
#pragma once

#include <functional>
#include <vector>

#include "walcrash/explore/in_process.h"
#include "walcrash/explore/prover.h"

namespace walcrash::explore {

// Proves the workload as it is, and then once more for each error, short write, kill and full disk
// that it could meet. Each result but the first is named by its fault. The workload may throw or
// return once a fault has hit it. All share the deadline of `options`.
std::vector<result::Result> prove_each_fault(const std::function<void(sim::Fs&)>& set_up,
                                             const std::function<void(sim::Fs&)>& workload,
                                             const search::Checks& checks,
                                             const model::Model& model,
                                             const Options& options = {});

}  // namespace walcrash::explore
