#include "walcrash/explore/in_process_run.h"

#include "walcrash/base/stop.h"
#include "walcrash/sim/fake/fake_fs.h"

namespace walcrash::explore {

sim::TracePtr starting_trace(const std::function<void(sim::Fs&)>& set_up) {
  sim::FakeRecorder preparation;
  sim::FakeFs empty(nullptr, &preparation);
  set_up(empty);
  return std::make_shared<const trace::Trace>(sim::settled(preparation.trace()));
}

InProcessRun run_in_process(const sim::TracePtr& start,
                            const std::function<void(sim::Fs&)>& workload,
                            const trace::FaultPlan& faults, bool evicts) {
  const std::unique_ptr<sim::View> state = sim::intact_state(start, 0);
  sim::FakeRecorder recorder(*start, faults);
  recorder.act_as("workload");
  recorder.follow_failed_syncs(evicts);
  sim::FakeFs fs(&state->unnoted(), &recorder);
  try {
    workload(fs);
  } catch (const std::exception&) {
    // To throw is a way to stop on a fault, and so is to be killed.
    throw_if_interrupted();
    if (!recorder.injector().disturbed()) throw;
  }
  recorder.injector().require_all_fired();
  if (!recorder.injector().disturbed()) recorder.exit();
  std::vector<trace::Attempt> attempts = recorder.attempts();
  return {std::make_shared<const trace::Trace>(std::move(recorder).finish()), std::move(attempts)};
}

}  // namespace walcrash::explore
