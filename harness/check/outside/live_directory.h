// The directory under test itself, which only the workload may use.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "walcrash/tracer/resolve.h"

namespace walcrash::check {

class LiveDirectory {
 public:
  // `path` may be empty, or lead nowhere, as when a trace is checked on another machine.
  // `changed_outside` is the recording's.
  LiveDirectory(std::string path, const std::vector<std::string>& changed_outside);

  const std::string& path() const { return path_; }
  bool is(const struct stat& status) const { return tracer::FileId::of(status) == id_; }
  // Whether it is the directory of that status, or lies anywhere under it.
  bool lies_in(const struct stat& status) const {
    return above_.contains(tracer::FileId::of(status));
  }
  // Whether that is a file outside to which a symlink leads, and which changed during the run.
  bool changed_beside(const struct stat& status) const {
    return changed_.contains(tracer::FileId::of(status));
  }
  // Whether a path that a checker uses would lead into it, were it there.
  bool would_hold(const std::string& path) const;

  // Where scratch files go: $TMPDIR, unless that is inside.
  std::string scratch_parent() const;
  // NAME=VALUE for the caller's variables that would lead programs inside unasked.
  std::vector<std::string> diversions() const;

 private:
  std::string path_;
  tracer::Handle handle_;  // keeps the id from being given to another file
  std::optional<tracer::FileId> id_;
  std::set<tracer::FileId> above_;
  std::set<tracer::FileId> changed_;
};

}  // namespace walcrash::check
