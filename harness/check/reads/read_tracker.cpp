#include "walcrash/check/reads/read_tracker.h"

namespace walcrash::check {

using trace::FileType;

void ReadTracker::look_up(const Place& place) {
  if (!is(place.directory, FileType::kDirectory)) return;
  state_->permissions(place.directory);
  // A directory's parent follows from the lookups that led to the directory.
  if (place.name != "." && place.name != "..") state_->lookup(place.directory, place.name);
}

void ReadTracker::list(InodeId directory) {
  if (!is(directory, FileType::kDirectory)) return;
  if (inodes_read_.insert(directory).second) state_->list(directory);
}

void ReadTracker::read_size(InodeId file) {
  if (is(file, FileType::kFile) && !own_size_.contains(file)) state_->size(file);
}

// Past the checker's own bytes the size is the state's, and `touch` notes whether it reaches there.
void ReadTracker::read(InodeId file, Range range) {
  if (!is(file, FileType::kFile)) return;
  inodes_read_.insert(file);
  const Interval wanted = interval_of(range);
  for (const Interval part : RangeSet(wanted) - (own_[file] & wanted)) {
    state_->touch(file, range_of(part));
  }
}

// Even a block that the checker has cut is a hole or not by the bytes that it had.
void ReadTracker::read_layout(InodeId file) {
  if (is(file, FileType::kFile)) state_->touch(file, {});
}

void ReadTracker::read_status(InodeId inode) {
  read_size(inode);
  read_permissions(inode);
  state_->link_count(inode);
}

void ReadTracker::read_marks() {
  has_read_marks_ = true;
  state_->marks();
}

void ReadTracker::may_change(const Place& place) {
  look_up(place);
  if (is(place.directory, FileType::kDirectory)) damage_->entries.insert(place);
}

void ReadTracker::may_change(InodeId inode) {
  damage_->inodes.try_emplace(inode);
}

void ReadTracker::may_write(InodeId file, Range bytes) {
  damage_->inodes[file].add(interval_of(bytes));
}

void ReadTracker::wrote(InodeId file, Range range) {
  may_write(file, range);
  own_[file].add(interval_of(range));
}

void ReadTracker::truncated(InodeId file, std::uint64_t size) {
  wrote(file, {size, Range::kNoEnd});
  own_size_.insert(file);
}

void ReadTracker::lose_track_of(InodeId inode) {
  if (is(inode, FileType::kDirectory)) return lose_track();
  read_status(inode);
  read(inode, {});
  may_spoil(inode);
}

void ReadTracker::lose_track() {
  state_->touch_everything();
  damage_->everything = true;
}

bool ReadTracker::is(InodeId inode, FileType type) const {
  return state_->trace().inodes[inode].type == type;
}

}  // namespace walcrash::check
