// The state of one recording.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "walcrash/record/mappings.h"
#include "walcrash/record/output.h"
#include "walcrash/record/outside/outward_links.h"
#include "walcrash/record/outside/written_files.h"
#include "walcrash/record/record.h"
#include "walcrash/record/requests.h"
#include "walcrash/record/sites/origins.h"
#include "walcrash/record/synchrony.h"
#include "walcrash/record/trace_writer.h"
#include "walcrash/trace/cleaned_pages.h"
#include "walcrash/trace/injector.h"
#include "walcrash/trace/pipelines.h"
#include "walcrash/tracer/descriptors.h"
#include "walcrash/tracer/tracer.h"

namespace walcrash::record {

// A tracee that is held for a time, or until the gate opens. A call at its entry is looked at
// afresh when it is due.
struct Delayed {
  tracer::Stop stop;
  Deadline due;
  trace::Permit permit;  // what the other faults leave of it
};

// A sync call that has begun. An msync may cover several files.
struct RunningSync {
  trace::Origin origin;
  std::vector<trace::Sync> syncs;
};

// Whether a process may make files of any size. 0 stands for ourselves.
bool has_no_size_limit(pid_t pid);

struct Recorder {
  // Takes the snapshot.
  explicit Recorder(const Options& asked);

  // `variables` are NAME=VALUE, on top of the options'.
  void start_workload(const std::vector<std::string>& variables);
  // Its wait status, once it has started and ended.
  std::optional<int> status() const {
    return workload != nullptr ? workload->status : std::nullopt;
  }

  // The first time only.
  void log_exit(const trace::Origin& origin);

  const Options& options;
  TraceWriter writer;
  OutwardLinks outward_links;
  WrittenFiles written_outside;
  Origins origins;
  Input::Feed input;
  Output output;
  trace::Pipelines pipelines;
  std::set<pid_t> printers;  // the processes that `pipelines` has heard of
  Fd errors;                 // the workload's standard error, if it is kept
  tracer::Descriptors descriptors;
  Synchrony synchrony;
  trace::Injector injector;
  tracer::Filter filter;
  tracer::Tracer tracer;
  const tracer::Program* workload = nullptr;
  Mappings mappings;
  Gate gate;
  Requests requests{writer, tracer};
  trace::CleanedPages cleaned_pages;
  std::vector<trace::Attempt> attempts;
  std::map<pid_t, Delayed> delayed;
  std::map<pid_t, RunningSync> syncing;
  std::string buffer;  // for the data of a write
  bool unlimited = has_no_size_limit(0);
  bool was_gated = false;
  Stopwatch stopwatch;
  double last_event_seconds = 0;
  bool exited = false;  // the Exit has been logged
};

}  // namespace walcrash::record
