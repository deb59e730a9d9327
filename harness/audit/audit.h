// What a trace leaves in flight at its promises, by a model alone. No checker is asked, so this
// shows neither that a loss would do harm nor that a crash between two promises is survived.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/model/model.h"
#include "walcrash/result/result.h"
#include "walcrash/sim/state/states.h"

namespace walcrash::audit {

// Calls of one kind from one call site.
struct SiteCalls {
  result::Call first;
  std::uint64_t count = 0;
};

struct NeededSync {
  std::string call;  // "fsync" or "syncfs"; empty if no sync forces the change
  std::string path;  // as it is at the promise
};

struct InFlight {
  SiteCalls calls;
  std::vector<NeededSync> syncs;  // the first few of those that would force them all
  std::uint64_t sync_count = 0;
  std::optional<result::Call> forced_by;  // the later sync that does force the first call
};

struct Promise {
  result::Call call;                   // a mark, or the exit
  std::vector<InFlight> in_flight;     // by their first calls
  std::vector<std::uint32_t> repeats;  // later marks with changes from just these sites, by number
};

struct IdleSyncs {
  SiteCalls calls;
  std::uint64_t of = 0;  // all the syncs from that site
};

struct Audit {
  std::string model;
  std::uint64_t calls = 0;
  std::uint64_t promises = 0;
  std::uint64_t open_promises = 0;  // those with changes in flight
  bool exited = false;
  std::vector<Promise> open;  // with their repeats, all of those; or the first 1000 and the exit
  std::vector<SiteCalls> early_renames;  // of a file whose data may reach the disk after its name
  std::vector<IdleSyncs> idle_syncs;     // that force nothing
  std::vector<std::string> ignored;
  std::vector<std::string> limits;  // why changes in flight may have been missed
  std::vector<std::string> warnings;
  double seconds = 0;
};

// Changes to paths that match `ignore` are left out, beside those that the trace has left out. The
// time grows with the length of the trace, and not with its crash states.
Audit audit(const sim::TracePtr& trace, const model::Model& model,
            const std::vector<std::string>& ignore);

}  // namespace walcrash::audit
