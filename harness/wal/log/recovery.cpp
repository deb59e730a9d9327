// How a Database starts.
#include <fcntl.h>

#include <algorithm>

#include "walcrash/wal/log/database.h"

namespace walcrash::wal {

Control read_control(Io& io) {
  // Far beyond any log, and far from overflow.
  constexpr Position kMaxPosition = Position{1} << 56U;
  const std::optional<Control> control =
      decode_control(io.open(kControlFile, O_RDONLY).read(0, 2 * kControlSlotSize));
  if (!control || control->checkpoint > kMaxPosition || control->redo.end > control->checkpoint) {
    throw Failure("the control file is damaged");
  }
  if (control->segment_size != io.strategy().segment_bytes()) {
    throw Failure(
        fmt::format("the log has segments of {} bytes, not {}; give `wal init`, `wal write` "
                    "and `wal check` the same --set",
                    control->segment_size, io.strategy().segment_bytes()));
  }
  return *control;
}

Database::Database(Io& io) : io_(&io), layout_(io.strategy().segment_bytes()), prepared_(io) {
  during("in recovery", [&] { recover(); });
  recovering_ = false;
}

void Database::recover() {
  control_ = read_control(*io_);
  LogTail tail = read_log(*io_, control_.redo);
  if (std::ranges::find(tail.records, control_.checkpoint, &Logged::position) ==
      tail.records.end()) {
    throw Failure(fmt::format("the log ends at position {}, before the checkpoint record in {}",
                              tail.end.end, segment_path(layout_.segment(control_.checkpoint))));
  }
  std::erase_if(tail.records, [](const Logged& logged) {
    return logged.record.kind == Record::Kind::kCheckpoint;
  });
  replayed_ = std::move(tail.records);
  sync_what_was_read(tail.end);

  std::set<std::uint32_t> finished;
  for (const auto& [position, record] : replayed_) {
    if (record.finishes()) finished.insert(static_cast<std::uint32_t>(record.number()));
  }
  prepared_.load(finished);
  last_id_ = control_.last_id;
  for (const auto& [position, record] : replayed_) {
    apply(record, position);
    last_id_ = std::max(last_id_, record.id);
  }
  // One page a write: a second crash depends on each block that recovery writes over, and a long
  // run that was in flight at the first would multiply the states.
  log_.emplace(*io_, tail.end, 1);
  if (!replayed_.empty()) checkpoint(Retention::kKeep);
  log_.emplace(*io_, log_->cursor(), io_->strategy().blocks);
}

// If only the process died, records and segments' names may still be in flight.
void Database::sync_what_was_read(Cursor end) {
  const std::uint64_t last = layout_.segment(end.end - 1);
  for (std::uint64_t segment = layout_.segment(control_.redo.end); segment <= last; ++segment) {
    io_->fsync(segment_path(segment));
  }
  io_->fsync_directory(kSegmentDirectory);
}

}  // namespace walcrash::wal
