#include "walcrash/explore/in_process.h"

#include <memory>

#include "walcrash/sim/fake/fake_fs.h"

namespace walcrash::explore {
namespace {

using CheckList = std::shared_ptr<const std::vector<InProcessCheck>>;

class StatePromises final : public Promises {
 public:
  explicit StatePromises(sim::View& state) : state_(&state) {}

  std::span<const std::string> marks() override { return state_->marks(); }
  bool exited() override { return state_->exited(); }

 private:
  sim::View* state_;
};

class InProcessChecker final : public search::Checker {
 public:
  explicit InProcessChecker(CheckList checks) : checks_(std::move(checks)) {}

  search::Answer run(std::size_t check, sim::View& state, Deadline /*deadline*/) override {
    sim::FakeFs fs(&state);
    Complaint complaint = ask(check, fs, state);
    if (!complaint) return {};
    return {.ok = false, .failure = "rejected the state", .output = *std::move(complaint)};
  }

  trace::Trace record(std::size_t check, sim::View& state, Deadline /*deadline*/) override {
    sim::View& view = state.unnoted();
    // Most checks change nothing, and a trial costs less than a copy of the state.
    sim::FakeFs trial(&view);
    ask(check, trial, view);
    if (!trial.changed()) return {};

    sim::FakeRecorder recorder(sim::snapshot(view));
    recorder.act_as("recovery");
    sim::FakeFs fs(&view, &recorder);
    ask(check, fs, view);
    return std::move(recorder).finish();
  }

 private:
  Complaint ask(std::size_t check, sim::Fs& fs, sim::View& state) const {
    StatePromises promises(state);
    return (*checks_)[check].run(fs, promises);
  }

  CheckList checks_;
};

}  // namespace

search::Checks in_process_checks(std::vector<InProcessCheck> checks) {
  search::Checks out;
  for (const InProcessCheck& check : checks) out.names.push_back(check.name);
  out.make_checker = [all = std::make_shared<const std::vector<InProcessCheck>>(
                          std::move(checks))] { return std::make_unique<InProcessChecker>(all); };
  return out;
}

sim::TracePtr record_in_process(const std::function<void(sim::Fs&)>& set_up,
                                const std::function<void(sim::Fs&)>& workload,
                                const trace::FaultPlan& faults) {
  sim::FakeRecorder preparation;
  sim::FakeFs empty(nullptr, &preparation);
  set_up(empty);
  const auto start = std::make_shared<const trace::Trace>(sim::settled(preparation.trace()));

  const std::unique_ptr<sim::View> state = sim::intact_state(start, 0);
  sim::FakeRecorder recorder(*start, faults);
  recorder.act_as("workload");
  sim::FakeFs fs(&state->unnoted(), &recorder);
  try {
    workload(fs);
  } catch (const sim::Killed&) {  // NOLINT(bugprone-empty-catch): the trace ends here
  }
  recorder.injector().require_all_fired();
  if (!recorder.injector().disturbed()) recorder.exit();
  return std::make_shared<const trace::Trace>(std::move(recorder).finish());
}

}  // namespace walcrash::explore
