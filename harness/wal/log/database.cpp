#include "walcrash/wal/log/database.h"

#include <fcntl.h>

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
