// Runs a workload: on any filesystem, or recorded on the fake one.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/sim/fs.h"
#include "walcrash/sim/state/states.h"
#include "walcrash/trace/fault.h"
#include "walcrash/wal/log/scheduler.h"
#include "walcrash/wal/log/strategy.h"
#include "walcrash/wal/log/workload.h"

namespace walcrash::wal {

// Fills an empty directory with the log that a workload starts from. Throws Failure.
void initialise(sim::Fs& fs, const Strategy& strategy);

// Recovers, and then takes the steps that the log does not hold yet, with a mark for each record.
// Throws Failure.
void write(sim::Fs& fs, const Strategy& strategy, const Workload& workload, Scheduler& scheduler);

struct LogRun {
  struct Stop {
    std::string phase;   // as in "inside a commit"
    std::string reason;  // the call that failed
  };

  sim::TracePtr trace;
  Schedule schedule;
  Choices choices;
  std::vector<trace::Attempt> attempts;
  std::optional<Stop> stopped;         // by a fault
  std::optional<std::string> unfired;  // why not, if a fault never fired
};

// Records runs of one strategy and workload on the fake filesystem, all from the same start. The
// traces share their payloads, so none may be read by another thread while `record` runs.
class Runner {
 public:
  Runner(const Strategy& strategy, Workload workload);

  // After a kill the writer starts again, with all that it left unsynced still in flight. Throws
  // Error if the workload fails without a fault.
  LogRun record(const Schedule& schedule, const trace::FaultPlan& faults = {});

  // Holds the checkpointer back after it has renamed its first segment, so that the writer commits
  // into that one unless a fence stops it. Empty if there is no such moment.
  Schedule racing_schedule();

 private:
  Strategy strategy_;
  Workload workload_;
  sim::TracePtr start_;
  std::unique_ptr<sim::View> start_state_;
};

}  // namespace walcrash::wal
