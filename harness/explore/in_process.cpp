#include "walcrash/explore/in_process.h"

#include <memory>

#include "walcrash/explore/in_process_run.h"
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
    try {
      return (*checks_)[check].run(fs, promises);
    } catch (const std::bad_alloc&) {
      throw;  // it says nothing of the state
    } catch (const std::exception& thrown) {
      throw_if_interrupted();
      return std::string("it threw: ") + thrown.what();
    } catch (...) {
      return "it threw something that is no std::exception";
    }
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
  return run_in_process(starting_trace(set_up), workload, faults).trace;
}

}  // namespace walcrash::explore
