// The directories under test, as inodes of a trace.
#pragma once

#include <array>

#include "walcrash/trace/event.h"

namespace walcrash::trace {

// Each is the top of a filesystem of its own, and is in no directory. A trace has one so far.
class Roots {
 public:
  // Where the checker starts, and what a relative path is relative to. Every trace has it.
  static constexpr InodeId kFirst{0};

  auto begin() const { return inodes_.begin(); }
  auto end() const { return inodes_.end(); }
  bool contains(InodeId inode) const { return inode == inodes_.front(); }
  // The one on whose filesystem `inode` lies.
  InodeId holding(InodeId /*inode*/) const { return inodes_.front(); }

 private:
  std::array<InodeId, 1> inodes_{kFirst};
};

}  // namespace walcrash::trace
