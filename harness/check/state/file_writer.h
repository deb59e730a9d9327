// Makes one real file look like an inode of a crash state, whatever it was before.
#pragma once

#include <cstdint>
#include <string>

#include "walcrash/check/state/range_set.h"
#include "walcrash/sim/view.h"
#include "walcrash/trace/attributes.h"

namespace walcrash::check {

// What an inode has besides its name and contents.
struct Metadata {
  trace::Permissions permissions;
  trace::Attributes attributes;
  std::int64_t modified = 0;  // as in trace::Inode
};

// Gives the open file the size of `file`, and its bytes within `stale`.
// A block is a hole exactly if it is all zeros, so holes do not depend on the file's history.
void write_contents(int fd, sim::View& state, trace::InodeId file, const RangeSet& stale);

// Sets the mode, the times, and as much of the owner and of the extended attributes as this process
// may. Follows no link.
void write_metadata(int directory, const std::string& name, const Metadata& metadata);

}  // namespace walcrash::check
