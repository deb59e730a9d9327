// The directories under test themselves, which only the workload may use.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "walcrash/trace/trace.h"
#include "walcrash/tracer/resolve.h"

namespace walcrash::check {

class LiveDirectory {
 public:
  // The recording's paths may be empty, or lead nowhere, as when a trace is checked on another
  // machine.
  explicit LiveDirectory(const trace::Recording& recording);

  // The path of the one that has this status, or null.
  const std::string* find(const struct stat& status) const;
  // The path of the one that a real path lies below, or null.
  const std::string* above(const std::string& path) const;
  // The same for a path that a checker uses, and a directory that is not there.
  const std::string* would_hold(const std::string& path) const;
  // Whether one is the directory of that status, or lies anywhere under it.
  bool lies_in(const struct stat& status) const {
    return above_.contains(tracer::FileId::of(status));
  }
  // Whether that is a file outside to which a symlink leads, and which changed during the run.
  bool changed_beside(const struct stat& status) const {
    return changed_.contains(tracer::FileId::of(status));
  }
  // Whether the workload changed or removed the file at this real path, under any of its names.
  bool was_written(const std::string& path, const tracer::Handle& file) const {
    return written_.contains(path) || (file && written_links_.contains(file.id()));
  }

  // Where scratch files go: $TMPDIR, unless that is inside.
  std::string scratch_parent() const;
  // NAME=VALUE for the caller's variables that would lead programs inside unasked.
  std::vector<std::string> diversions() const;

 private:
  struct Top {
    std::string path;
    tracer::Handle handle;  // keeps its id from being given to another file
  };

  bool holds(const std::string& path) const;

  std::vector<Top> tops_;
  std::set<tracer::FileId> above_;
  std::set<tracer::FileId> changed_;
  std::set<std::string> written_;
  std::set<tracer::FileId> written_links_;  // those with several names
};

}  // namespace walcrash::check
