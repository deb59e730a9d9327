// Proves or refutes a strategy: every crash of every interleaving, with or without faults.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/explore/prover.h"
#include "walcrash/wal/log/strategy.h"
#include "walcrash/wal/log/workload.h"
#include "walcrash/wal/verify/sweep.h"

namespace walcrash::wal {

struct Request {
  Strategy strategy;
  Workload workload = standard_workload();
  unsigned preemptions = 2;
  std::optional<Schedule> schedule;  // this interleaving alone

  trace::FaultPlan faults;
  bool faults_must_fire = true;  // in at least one interleaving; or else it is an error
  std::vector<Sweep> sweeps;     // more runs, each with one fault more

  explore::Options search;  // its `progress` is not called
  std::function<void(std::string_view)> progress;
};

struct Verified {
  // Named by the strategy. Each finding has a hint with the command that finds it again.
  result::Result result;
  sim::TracePtr trace;  // that the findings are in; if there are none, of the first run
  std::set<std::string>
      stops;  // the phases in which a fault stopped the log, as in "inside a commit"
};

// One result for each model, in order, that sums up all runs and shows the first that fails. With
// `keep_going` or accepted findings, each further run with a new finding adds a result. Throws
// Error for a fault that never fires.
std::vector<Verified> verify(const Request& request, std::span<const model::Model> models);

// A `walcrash verify` command that checks just this interleaving of the request.
std::string command_line(const Request& request, const Schedule& schedule, std::string_view model);

}  // namespace walcrash::wal
