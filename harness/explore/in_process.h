// Proves code in this process that does its I/O through a sim::Fs:
//
//     const sim::TracePtr trace = record_in_process(set_up, workload);
//     Prover prover(trace, in_process_checks({{"no commit is lost", recover_and_compare}}));
//     const result::Result result = prover.prove(model::load("linux"), {});
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "walcrash/search/checker.h"
#include "walcrash/sim/fs.h"
#include "walcrash/sim/state/states.h"
#include "walcrash/trace/fault.h"

namespace walcrash::explore {

// What the workload had promised at the crash. A check that never asks runs less often.
class Promises {
 public:
  Promises() = default;
  Promises(const Promises&) = delete;
  Promises& operator=(const Promises&) = delete;
  virtual ~Promises() = default;

  virtual std::span<const std::string> marks() = 0;
  virtual bool exited() = 0;
};

// What is wrong with a crash state, in one sentence; nothing if the state is good.
using Complaint = std::optional<std::string>;

struct InProcessCheck {
  std::string name;
  // `fs` is a private copy of the crash state, which it may change. Its answer must depend on its
  // arguments alone. Several threads may call it at once. An exception is a complaint.
  std::function<Complaint(sim::Fs& fs, Promises& promises)> run;
};

// Each check is explored on its own, so many small ones cost less than one that reads everything.
search::Checks in_process_checks(std::vector<InProcessCheck> checks);

// Runs `set_up` in an empty directory, takes what it leaves as durable, and records `workload` from
// there. Returning counts as a successful exit, unless a fault hit a call: then only marks are
// promises, and the workload may also throw. Throws Error if a fault never fired.
sim::TracePtr record_in_process(const std::function<void(sim::Fs&)>& set_up,
                                const std::function<void(sim::Fs&)>& workload,
                                const trace::FaultPlan& faults = {});

}  // namespace walcrash::explore
