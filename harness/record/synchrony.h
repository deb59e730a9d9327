// What makes a call synchronous without a flag of its own: chattr +S and +D, and the mount options
// sync and dirsync. Whatever is found here is noted in the scope.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "walcrash/record/trace_writer.h"
#include "walcrash/tracer/descriptors.h"

namespace walcrash::record {

class Synchrony {
 public:
  explicit Synchrony(TraceWriter& writer);

  // O_DSYNC or 0. The kernel's generic_write_sync treats such a file just so.
  int write_flags(trace::InodeId file, const tracer::Descriptor& descriptor);
  // The sync with which a change of the directory ends.
  std::optional<trace::SyncKind> directory_sync(trace::InodeId directory,
                                                const tracer::Handle& handle);
  // After a call that may have changed some.
  void forget_attributes() { attributes_.clear(); }

 private:
  struct Mount {
    bool sync = false;
    bool dirsync = false;
  };

  Mount mount_of(trace::InodeId inode) const;
  // `is_open` unless the handle is one of O_PATH.
  int attributes_of(trace::InodeId inode, const tracer::Handle& handle, bool is_open);

  TraceWriter* writer_;
  std::vector<Mount> mounts_;  // by root
  std::unordered_map<trace::InodeId, int> attributes_;
};

}  // namespace walcrash::record
