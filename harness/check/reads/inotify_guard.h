// Hears from the kernel which files of the state anybody reads or changes. What the tracer did not
// see as well was done by a process outside it, such as a server that was started earlier.
//
// It is a second line of defence, not a proof: inotify tells nothing of stat, mappings or failed
// lookups, and where the user's limits allow no watch there is none.
#pragma once

#include <map>
#include <set>

#include "walcrash/base/file.h"
#include "walcrash/check/state/damage.h"

namespace walcrash::check {

class InotifyGuard {
 public:
  InotifyGuard();

  // Until the directory is removed.
  void watch(int directory, InodeId inode);
  // The places that were used since the last call. An empty name is the directory itself.
  std::set<Place> take();

 private:
  Fd events_;
  std::map<int, InodeId> watched_;
};

}  // namespace walcrash::check
