// The directory under test as it is at the start.
#pragma once

#include <map>
#include <span>
#include <string>

#include "walcrash/trace/trace.h"
#include "walcrash/tracer/resolve.h"

namespace walcrash::record {

struct Snapshot {
  trace::Trace trace;  // without events
  tracer::Handle root;
  std::map<tracer::FileId, trace::InodeId> followed;  // every inode with a name that is not ignored
};

Snapshot take_snapshot(const std::string& directory, std::span<const std::string> ignore);

bool matches_any(std::span<const std::string> globs, const std::string& path);

}  // namespace walcrash::record
