// A crash state on disk, which becomes the next one at the cost of what differs.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/check/state/damage.h"
#include "walcrash/check/state/disk_tree.h"
#include "walcrash/sim/view.h"

namespace walcrash::check {

// The directories under test as a run left them, to stand in for the last state of that run.
struct RealCopy {
  // Ignored paths, and those that we may not read, are taken from the state all the same. `below`
  // starts at the root.
  bool leaves_out(InodeId root, const std::string& below) const;

  const trace::Recording* recording;
};

class StateDirectory {
 public:
  // Writes `state` where `layout` says. Its top and the attic must be empty, and have absolute
  // paths that do not end in a link. Without an attic there is no patching.
  StateDirectory(sim::View& state, const Layout& layout, const std::string& attic = {},
                 InotifyGuard* guard = nullptr, const RealCopy* copy = nullptr);

  // Undoes `damage`, and turns the directory into `state`. False if that is not possible, and the
  // caller must start afresh.
  bool patch(sim::View& state, const Damage& damage);

  // As it was before a checker ran.
  const DiskTree& tree() const { return tree_; }

 private:
  // Returns the names that were emptied.
  std::set<Place> undo(const Damage& damage);
  void adopt(sim::View& state, InodeId directory, const std::string& path, const RealCopy& copy);
  void fill(sim::View& state, const Place& place, InodeId inode);

  DiskTree tree_;
  std::shared_ptr<const sim::StateKey> key_;  // none while the disk holds no state
};

}  // namespace walcrash::check
