// Makes a trace's calls again, in a real directory.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "walcrash/base/file.h"
#include "walcrash/trace/tree.h"

namespace walcrash::conform {

// The folder of the directory under test, in the one that a Replayer is given.
std::string folder_of(trace::InodeId root);

// Every function throws Error if the filesystem refuses.
class Replayer {
 public:
  // Writes the starting directories into `top`, which must stay open. Nothing is synced.
  Replayer(const trace::Trace& trace, const Fd& top);

  // Each change in its turn. With `flags`, such as RWF_DSYNC, for a write.
  void change(trace::EventId event, int flags = 0);
  void sync(const trace::Sync& sync);
  // What the kernel's flusher may do at any time. It makes nothing durable.
  void write_back(trace::InodeId file, trace::Range range, bool wait);

 private:
  void populate(trace::InodeId inode, const std::string& path,
                std::map<trace::InodeId, std::string>& made);
  void make(trace::InodeId inode, const std::string& path) const;
  void set_permissions(trace::InodeId inode, const std::string& path, trace::Permissions to) const;
  // Keeps the inode within reach if it is about to lose this name, and is used later.
  void hold_on(trace::Entry entry, trace::EventId now);

  // These lead through /proc/self/fd.
  std::string path_of(trace::InodeId inode);
  std::string path_of(trace::Entry entry);
  Fd open(trace::InodeId inode);

  const trace::Trace* trace_;
  std::string top_;
  trace::Tree tree_;
  std::map<trace::InodeId, trace::EventId> last_uses_;
  std::map<trace::InodeId, Fd> nameless_;
};

}  // namespace walcrash::conform
