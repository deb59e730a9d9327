// The user's real files, to which symlinks of a crash state lead. They are no part of the state, so
// a checker may not change them, nor use those that the recorded run changed.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "walcrash/check/outside/live_directory.h"
#include "walcrash/check/reads/stopped_call.h"
#include "walcrash/check/state/workspace.h"
#include "walcrash/tracer/resolve.h"

namespace walcrash::check {

// Serves one run. A file is linked if it is a link's target or lies under one, or if the checker
// has come to it by a link, in any number of steps.
class LinkedFiles {
 public:
  // What is known of one path while it is walked.
  struct Route {
    bool by_link = false;       // it has left the state through a link
    bool under_target = false;  // it has passed a linked directory
    bool passes_change = false;
    bool ends_in_change = false;  // the last directory had names changed
    std::size_t link_steps = 0;   // how many of the next lookups a relative link asks for

    bool is_linked() const { return by_link || under_target; }
  };

  LinkedFiles(const trace::Trace& trace, const Workspace& workspace, const LiveDirectory& live);

  // Before each lookup. `inode` is the directory's, if it is the state's.
  void step(Route& route, const tracer::Handle& directory, std::optional<InodeId> inode,
            std::string_view name, const std::string& path) const;
  // For a path that ends outside the workspace. Throws Error if it may not be used. Returns whether
  // its end is linked.
  bool arrive(const Route& route, const tracer::Handle& end, const StoppedCall& call,
              const std::string& path);

  void add(const struct stat& status) { files_.insert(tracer::FileId::of(status)); }
  bool contains(const struct stat& status) const {
    return files_.contains(tracer::FileId::of(status));
  }

 private:
  const trace::Trace* trace_;
  const Workspace* workspace_;
  const LiveDirectory* live_;
  std::set<tracer::FileId> files_;
};

// For a call that would change a linked file. `path` is empty if it names a descriptor.
[[noreturn]] void refuse_change(const StoppedCall& call, const std::string& path);

}  // namespace walcrash::check
