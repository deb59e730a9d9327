#include "walcrash/wal/log/database.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "walcrash/wal/log/segments.h"

namespace walcrash::wal {
namespace {

constexpr const char* kLogLock = "the log's end";
// Held from before a record is logged until it is applied.
constexpr const char* kStepLock = "the step in progress";

std::string_view phase_of(const Record& record) {
  if (record.finishes()) return "inside the commit or rollback of a prepared transaction";
  return record.kind == Record::Kind::kPrepare ? "inside a prepare" : "inside a commit";
}

}  // namespace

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

void Database::execute(const Record& record, Placement placement) {
  during(phase_of(record), [&] {
    const Scheduler::Lock step(io_->scheduler(), kStepLock);
    Position position = 0;
    {
      const Scheduler::Lock lock(io_->scheduler(), kLogLock);
      position = log_->append(record, placement);
      last_id_ = record.id;
    }
    apply(record, position);
  });
}

void Database::apply(const Record& record, Position position) {
  if (record.kind == Record::Kind::kPrepare) return prepared_.prepare(record, position);
  if (record.finishes()) prepared_.finish(static_cast<std::uint32_t>(record.number()));
  dirty_slots_[record.id % kSlots] = slot_of(record);
}

void Database::checkpoint(Retention retention) {
  during("in a checkpoint", [&] {
    if (io_->planted(Bug::kLateRedo)) write_data();
    Control next = take_redo_position();
    if (!io_->planted(Bug::kLateRedo)) write_data();
    prepared_.checkpoint(next.redo.end);
    {
      const Scheduler::Lock lock(io_->scheduler(), kLogLock);
      next.checkpoint = log_->append(number_record(Record::Kind::kCheckpoint, next.redo.end));
    }
    const bool recycles = retention == Retention::kRecycle;
    if (recycles && io_->planted(Bug::kRecycleBeforeControl)) recycle_before(next.redo.end);
    write_control(next);
    if (recycles) recycle_before(next.redo.end);
  });
}

// On return, every record before the position has been applied.
Control Database::take_redo_position() {
  Control next = control_;
  ++next.sequence;
  {
    const Scheduler::Lock lock(io_->scheduler(), kLogLock);
    next.redo = log_->cursor();
    next.last_id = last_id_;
  }
  if (!io_->planted(Bug::kNoWaitForSteps)) {
    const Scheduler::Lock step(io_->scheduler(), kStepLock);
  }
  return next;
}

void Database::write_data() {
  const std::map<std::uint32_t, std::string> slots = std::exchange(dirty_slots_, {});
  if (slots.empty()) return;
  File data = io_->open(kDataFile, O_WRONLY);
  for (const auto& [slot, bytes] : slots) data.write(slot * kSlotSize, bytes);
  if (!io_->planted(recovering_ ? Bug::kNoDataSyncInRecovery : Bug::kNoDataSync)) data.fsync();
}

// A sector never tears, but a write may be short: so the slot in use is left alone.
void Database::write_control(const Control& control) {
  File file = io_->open(kControlFile, O_WRONLY);
  file.write(control.sequence % 2 * kControlSlotSize, encode(control));
  if (!io_->planted(Bug::kNoControlSync)) file.fsync();
  control_ = control;
}

void Database::recycle_before(Position redo) {
  const std::uint64_t first_needed = layout_.segment(redo);
  during("while recycling", [&] { recycle(*io_, control_.oldest_segment, first_needed); });
  control_.oldest_segment = first_needed;
}

}  // namespace walcrash::wal
