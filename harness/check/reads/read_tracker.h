// Turns what a checker does to the state on disk into reads of the crash state, and into damage.
//
// Whoever changes an entry, a mode or an owner has read it first. Reading it again then adds
// nothing, so only bytes and sizes need be told apart into the state's and the checker's own.
#pragma once

#include <cstdint>
#include <map>

#include "walcrash/check/state/damage.h"
#include "walcrash/sim/view.h"

namespace walcrash::check {

// Serves one run. A call about bytes or entries does nothing for an inode that has none.
class ReadTracker {
 public:
  ReadTracker(sim::View& state, Damage& damage) : state_(&state), damage_(&damage) {}

  void look_up(const Place& place);
  void list(InodeId directory);
  void read_permissions(InodeId inode) { state_->permissions(inode); }
  void read_size(InodeId file);
  void read(InodeId file, Range range);
  // Where the holes are.
  void read_layout(InodeId file);
  // All that stat(2) shows.
  void read_status(InodeId inode);
  void read_marks();

  // These come before the call, which may yet fail.
  void may_change(const Place& place);
  void may_change(InodeId inode);  // its permissions or times
  void may_write(InodeId file, Range bytes);
  void may_spoil(InodeId inode) { damage_->spoiled.insert(inode); }

  // These come after it has succeeded.
  void wrote(InodeId file, Range range);
  void truncated(InodeId file, std::uint64_t size);

  // What becomes of the inode, or of the whole state, can no longer be followed.
  void lose_track_of(InodeId inode);
  void lose_track();

  // The files that were read from, and the directories that were listed.
  const std::set<InodeId>& inodes_read() const { return inodes_read_; }
  bool has_read_marks() const { return has_read_marks_; }

 private:
  bool is(InodeId inode, trace::FileType type) const;

  sim::View* state_;
  Damage* damage_;
  // Bytes that are the checker's own. After a truncation, so is all from there to Range::kNoEnd.
  std::map<InodeId, RangeSet> own_;
  std::set<InodeId> own_size_;
  std::set<InodeId> inodes_read_;
  bool has_read_marks_ = false;
};

}  // namespace walcrash::check
