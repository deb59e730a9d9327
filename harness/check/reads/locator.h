// Finds the files that a checker's call is about, and which inodes of the state they are. Files are
// known by their identity, so it does not matter how the checker came by them.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "walcrash/check/outside/linked_files.h"
#include "walcrash/check/outside/live_directory.h"
#include "walcrash/check/outside/missing_programs.h"
#include "walcrash/check/outside/outside_paths.h"
#include "walcrash/check/outside/shared_files.h"
#include "walcrash/check/outside/written_files.h"
#include "walcrash/check/reads/read_tracker.h"
#include "walcrash/check/reads/stopped_call.h"
#include "walcrash/check/state/workspace.h"
#include "walcrash/tracer/descriptors.h"
#include "walcrash/tracer/resolve.h"

namespace walcrash::check {

// What one run works in and reports to, besides the crash state.
struct Surroundings {
  Workspace* workspace;
  const LiveDirectory* live;
  OutsidePaths* outside;
  SharedFiles::Turn* turn;
  MissingPrograms* programs;
  bool normalize = true;  // see normalize_metadata.h
};

// What a path leads to.
struct Target {
  tracer::Resolved real;
  std::optional<InodeId> inode;  // if it is a file of the state
  std::optional<Place> place;    // if its name is, or would be, in a directory of the state
  bool through_state = false;    // the way to it passes a directory of the state

  bool is(mode_t type) const { return real.file && (real.file.status.st_mode & S_IFMT) == type; }
};

// What a descriptor leads to. A bad one has no type.
struct Opened {
  tracer::Descriptor descriptor;
  std::optional<InodeId> inode;

  const struct stat& status() const { return descriptor.file.status; }
  bool is(mode_t type) const { return (status().st_mode & S_IFMT) == type; }
  bool is_state_file() const { return inode && is(S_IFREG); }
};

// Serves one run. Each function throws Error for a call that may not be made: one that would reach
// into the live directory, or that LinkedFiles or WrittenFiles forbids.
class Locator {
 public:
  Locator(const trace::Trace& trace, const Surroundings& around, ReadTracker& tracker);

  const Surroundings& around() const { return around_; }

  // Notes each lookup on the way, and a use of the marks or of a file outside. For a call that only
  // glances at a file elsewhere, the target may be empty.
  Target find(const StoppedCall& call, const std::optional<tracer::PathQuery>& query);
  Target first(const StoppedCall& call);
  Target second(const StoppedCall& call);
  Opened opened(const StoppedCall& call, int fd);
  // For a call that may change the file.
  Opened opened_to_change(const StoppedCall& call, int fd);
  // After the run; see WrittenFiles.
  void finish() const { written_.finish(); }
  void forget(const tracer::Tracee& gone) { descriptors_.forget(gone.tid); }

  // Whether the file is under a directory of the state now. It may be one that the checker made.
  bool is_inside(const tracer::Handle& file) const;
  // Whether the two lie under different directories of the state, which are two filesystems.
  bool are_apart(const tracer::Handle& a, const tracer::Handle& b) const;
  // Whether it is a file or a directory that draws on the room in TMPDIR.
  bool takes_room(const tracer::Handle& file) const;
  void note_listing(const tracer::Handle& directory);

 private:
  Target walk(const StoppedCall& call, const tracer::PathQuery& query);
  // For a path that ends in no file or name of the state. Returns whether it is clear of the
  // workspace and of the state's links.
  bool end_elsewhere(const StoppedCall& call, const tracer::PathQuery& query,
                     const tracer::Resolved& end, const LinkedFiles::Route& route);
  void expose(const StoppedCall& call, tracer::PathQuery link);

  Surroundings around_;
  ReadTracker* tracker_;
  LinkedFiles links_;
  WrittenFiles written_;
  tracer::Descriptors descriptors_;
  dev_t proc_device_;
};

// Whether it is utimensat or one of its older forms.
bool sets_times(const StoppedCall& call);

}  // namespace walcrash::check
