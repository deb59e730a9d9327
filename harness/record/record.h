// Records an unmodified program, with all its processes and threads.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "walcrash/base/stop.h"
#include "walcrash/record/gate.h"
#include "walcrash/record/input.h"
#include "walcrash/record/server/server.h"
#include "walcrash/trace/fault.h"
#include "walcrash/trace/trace.h"

namespace walcrash::record {

struct Options {
  std::vector<std::string> directories;  // under test; at least one
  // What reports call the second and later ones. Without these, their paths from the first.
  std::vector<std::string> names;
  std::vector<std::string> command;      // found through PATH
  std::string working_directory;         // empty for the caller's
  std::vector<std::string> environment;  // NAME=VALUE, on top of the caller's
  std::shared_ptr<const Input> input;    // null for /dev/null
  std::vector<std::string> ignore;       // globs
  Server server;                         // is recorded too, but what it prints is no mark
  trace::FaultPlan faults;
  GateOptions gate;            // for the faults that hold a call
  Deadline deadline;           // passing it is an error
  bool evicts = false;         // a sync that fails drops its pages from the cache
  bool keep_attempts = false;  // fill Recorded::attempts
  bool tolerate_failure =
      false;           // neither an unsuccessful exit nor a run without a change is an error
  bool quiet = false;  // keep its standard error for an error message, not the terminal
};

struct Recorded {
  trace::Trace trace;
  std::vector<trace::Attempt> attempts;  // every call that a fault could have hit, in order
  bool stopped_by_fault = false;         // it exited unsuccessfully after an injected fault
  double seconds = 0;                    // up to its last event
};

// Throws Error if the workload cannot start, fails without an injected fault, makes a change that
// is not modelled, misses a fault, or if the trace does not replay to the real directory. Leaves no
// process behind, also when it throws. Several threads may each record at once.
Recorded record(const Options& options);

// Throws Error for a trace in which nothing changes, unless a fault was injected: its proof would
// be empty.
void require_change(const trace::Trace& trace);

// The directories and the ignored paths, as a recording will have them. Throws Error if one is
// missing, or lies in another.
trace::Recording locate_directories(const Options& options);

// A directory as a trace without events.
trace::Trace snapshot(const std::string& directory, std::span<const std::string> ignore = {});

}  // namespace walcrash::record
