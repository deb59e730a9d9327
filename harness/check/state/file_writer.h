// Makes one real file look like an inode of a crash state, whatever it was before.
#pragma once

#include <ctime>
#include <string>

#include "walcrash/check/state/range_set.h"
#include "walcrash/sim/view.h"

namespace walcrash::check {

// The time at which every file of every state was last modified: 2020-01-01.
constexpr std::time_t kStateTime = 1577836800;

// Gives the open file the size of `file`, and its bytes within `stale`.
// A block is a hole exactly if it is all zeros, so holes do not depend on the file's history.
void write_contents(int fd, sim::View& state, trace::InodeId file, const RangeSet& stale);

// Sets the mode, the times, and as much of the owner as this process may. Follows no link.
void write_attributes(int directory, const std::string& name, trace::Permissions permissions);

}  // namespace walcrash::check
