// The regular files outside the directories under test that the workload has changed. A checker
// would find them as the run left them, whenever the crash was.
#pragma once

#include <map>
#include <set>
#include <string>

#include "walcrash/trace/builder.h"
#include "walcrash/tracer/resolve.h"

namespace walcrash::record {

class WrittenFiles {
 public:
  // These are for files and names that are not followed.
  void wrote(const tracer::Handle& file);
  // The name has been made, replaced or removed. `place` is as it was before.
  void renamed(const tracer::Resolved& place);

  // After the run, fills Recording::written_outside.
  void report(trace::Builder& builder) const;

 private:
  void add(const std::string& path, bool existed);

  std::set<tracer::FileId> written_;
  std::map<std::string, bool> paths_;  // with whether each had a file before its first change
};

}  // namespace walcrash::record
