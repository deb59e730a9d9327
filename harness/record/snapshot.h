// The directories under test as they are at the start.
#pragma once

#include <map>
#include <vector>

#include "walcrash/record/record.h"
#include "walcrash/trace/trace.h"
#include "walcrash/tracer/resolve.h"

namespace walcrash::record {

struct Snapshot {
  trace::Trace trace;                                 // without events
  std::vector<tracer::Handle> roots;                  // they keep their numbers from other files
  std::map<tracer::FileId, trace::InodeId> followed;  // every inode with a name that is not ignored
};

Snapshot take_snapshot(const Options& options);

}  // namespace walcrash::record
