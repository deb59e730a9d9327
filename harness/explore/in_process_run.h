// One run of a workload on the fake filesystem.
#pragma once

#include <functional>
#include <vector>

#include "walcrash/sim/fs.h"
#include "walcrash/sim/state/states.h"
#include "walcrash/trace/fault.h"

namespace walcrash::explore {

struct InProcessRun {
  sim::TracePtr trace;
  std::vector<trace::Attempt> attempts;
};

// What `set_up` leaves in an empty directory, as a trace without events.
sim::TracePtr starting_trace(const std::function<void(sim::Fs&)>& set_up);

// With `evicts`, a sync that fails drops its pages from the cache.
InProcessRun run_in_process(const sim::TracePtr& start,
                            const std::function<void(sim::Fs&)>& workload,
                            const trace::FaultPlan& faults, bool evicts = false);

}  // namespace walcrash::explore
