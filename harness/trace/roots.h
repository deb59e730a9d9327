// The directories under test, as inodes of a trace.
#pragma once

#include <algorithm>
#include <vector>

#include "walcrash/base/id.h"
#include "walcrash/trace/event.h"

namespace walcrash::trace {

// Each is the top of a filesystem of its own, and is in no directory. They are the first inodes, in
// the order in which they were given.
struct Roots {
  // Where the checker starts, and what a relative path is relative to. Every trace has it.
  static constexpr InodeId kFirst{0};

  auto begin() const { return holders.begin(); }
  auto end() const {
    auto past = holders.begin();
    for (InodeId next{}; past != holders.end() && *past == next; ++past) {
      next = InodeId{index_of(next) + 1};
    }
    return past;
  }
  std::size_t size() const { return static_cast<std::size_t>(end() - begin()); }
  bool contains(InodeId inode) const { return holding(inode) == inode; }
  // The one on whose filesystem `inode` lies.
  InodeId holding(InodeId inode) const {
    return index_of(inode) < holders.size() ? holders[index_of(inode)] : kFirst;
  }
  // Whether the sync is one of the whole filesystem on which `inode` lies.
  bool is_synced_by(InodeId inode, const Sync& sync) const {
    return sync.kind == SyncKind::kSyncfs && holding(inode) == holding(sync.inode);
  }
  // An inode becomes a root by being put on itself.
  void put(InodeId inode, InodeId root) {
    if (root == kFirst) return;
    holders.resize(std::max<std::size_t>(holders.size(), index_of(inode) + 1), kFirst);
    holders[index_of(inode)] = root;
  }

  std::vector<InodeId> holders{kFirst};  // by inode; those past the end lie on the first
};

}  // namespace walcrash::trace
