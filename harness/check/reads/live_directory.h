// The directory under test itself, which only the workload may use.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <vector>

#include "walcrash/tracer/resolve.h"

namespace walcrash::check {

class LiveDirectory {
 public:
  // `path` may be empty, or lead nowhere, as when a trace is checked on another machine.
  // `annexes` are where its symlinks lead to other things that the workload changed.
  LiveDirectory(std::string path, const std::vector<std::string>& annexes);

  const std::string& path() const { return path_; }
  bool is(const struct stat& status) const { return tracer::FileId::of(status) == id_; }
  bool is_annex(const struct stat& status) const;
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
  std::vector<tracer::Handle> annexes_;
};

}  // namespace walcrash::check
