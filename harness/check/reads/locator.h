// Finds the files that a checker's call is about, and which inodes of the state they are. Files are
// known by their identity, so it does not matter how the checker came by them.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "walcrash/check/reads/live_directory.h"
#include "walcrash/check/reads/outside_paths.h"
#include "walcrash/check/reads/read_tracker.h"
#include "walcrash/check/reads/stopped_call.h"
#include "walcrash/check/state/workspace.h"
#include "walcrash/tracer/resolve.h"

namespace walcrash::check {

// What a path leads to.
struct Target {
  tracer::Resolved real;
  std::optional<InodeId> inode;  // if it is a file of the state
  std::optional<Place> place;    // if its name is, or would be, in a directory of the state

  bool is(mode_t type) const { return real.file && (real.file.status.st_mode & S_IFMT) == type; }
};

// What a descriptor leads to. A bad one has no type.
struct Opened {
  struct stat status{};
  std::optional<InodeId> inode;

  bool is(mode_t type) const { return (status.st_mode & S_IFMT) == type; }
  bool is_state_file() const { return inode && is(S_IFREG); }
};

class Locator {
 public:
  Locator(const Workspace& workspace, const LiveDirectory& live, OutsidePaths& outside,
          ReadTracker& tracker);

  // Notes each lookup on the way, and a use of the marks. Throws Error if the call would reach into
  // the live directory. For a call that only glances at a file elsewhere, the target may be empty.
  Target find(const StoppedCall& call, const std::optional<tracer::PathQuery>& query) const;
  Target first(const StoppedCall& call) const;
  Target second(const StoppedCall& call) const;
  Opened opened(const StoppedCall& call, int fd) const;

  // Whether the file that a link in /proc leads to is under the state's directory now. It may be
  // one that the checker made.
  bool is_inside(const std::string& link) const;

 private:
  Target walk(const StoppedCall& call, const tracer::PathQuery& query) const;
  [[noreturn]] void refuse(const StoppedCall& call, const std::string& path, bool by_link) const;

  const Workspace* workspace_;
  const LiveDirectory* live_;
  OutsidePaths* outside_;
  ReadTracker* tracker_;
  dev_t proc_device_;
};

// Whether it is utimensat or one of its older forms.
bool sets_times(const StoppedCall& call);

}  // namespace walcrash::check
