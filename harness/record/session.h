// The state of one recording.
#pragma once

#include <map>
#include <vector>

#include "walcrash/record/descriptors.h"
#include "walcrash/record/journal.h"
#include "walcrash/record/mappings.h"
#include "walcrash/record/origins.h"
#include "walcrash/record/output.h"
#include "walcrash/record/outward_links.h"
#include "walcrash/record/record.h"
#include "walcrash/record/space.h"
#include "walcrash/tracer/tracer.h"

namespace walcrash::record {

// A tracee that is held for a time. A call at its entry is looked at afresh when it is due.
struct Delayed {
  tracer::Stop stop;
  Deadline due;
  std::vector<trace::Fault> faults;  // the others that hit it
};

// A sync call that has begun. An msync may cover several files.
struct RunningSync {
  Origin origin;
  std::vector<trace::Sync> syncs;
};

// Whether a process may make files of any size. 0 stands for ourselves.
bool has_no_size_limit(pid_t pid);

struct Session {
  // Takes the snapshot, and starts the workload.
  explicit Session(const Options& asked);

  const Options& options;
  Journal journal;
  OutwardLinks outward_links;
  Origins origins;
  Output output;
  Fd errors;  // the workload's standard error, if it is kept
  Descriptors descriptors;
  trace::Injector injector;
  Space space;
  tracer::Tracer tracer;
  Mappings mappings;
  std::vector<trace::Attempt> attempts;
  std::map<pid_t, Delayed> delayed;
  std::map<pid_t, RunningSync> syncing;
  std::string buffer;  // for the data of a write
  bool unlimited = has_no_size_limit(0);
  bool exited = false;  // the Exit has been logged
};

}  // namespace walcrash::record
