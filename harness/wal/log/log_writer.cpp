#include "walcrash/wal/log/log_writer.h"

#include <algorithm>

#include "walcrash/wal/log/segments.h"

namespace walcrash::wal {

LogWriter::LogWriter(Io& io, Cursor start, std::uint32_t blocks)
    : io_(&io),
      layout_(io.strategy().segment_bytes()),
      run_length_(blocks * kPageSize),
      cursor_(start),
      floor_(start.end) {}

Position LogWriter::append(const Record& record, Placement placement) {
  const Position next = past_header(cursor_.end);
  const Position start = layout_.place(cursor_.end, placement);
  const Position end = advance(start, kRecordHeaderSize + record.body.size());
  for (auto segment = layout_.segment(next); segment <= layout_.segment(end - 1); ++segment) {
    if (!segments_.contains(segment)) segments_.emplace(segment, open_segment(*io_, segment));
  }

  if (start != next) put(next, number_record(Record::Kind::kSkip, start));
  put(start, record);
  write_run();
  sync_segment();
  segments_.erase(segments_.begin(), segments_.find(layout_.segment(run_start_)));
  return start;
}

void LogWriter::put(Position start, const Record& record) {
  const std::string bytes = encode(record, cursor_.previous);
  Position at = start;
  for (std::string_view left = bytes; !left.empty();) {
    at = past_header(at);
    enter(at);
    const Position page = at / kPageSize * kPageSize;
    const std::string_view part = left.substr(0, page + kPageSize - at);
    run_.replace(page - run_start_, kPageHeaderSize, page_header(page));
    run_.replace(at - run_start_, part.size(), part);
    unwritten_ = true;
    at += part.size();
    left.remove_prefix(part.size());
  }
  cursor_ = {.end = at, .previous = start};
}

// Makes `run_` the run of pages that holds `position`.
void LogWriter::enter(Position position) {
  if (position < run_start_ + run_.size()) return;
  write_run();
  if (layout_.segment(position) != layout_.segment(run_start_) &&
      !io_->planted(Bug::kNoSyncAtSegmentEnd)) {
    sync_segment();
  }
  run_start_ = position - (layout_.offset(position) % run_length_);
  run_.assign(std::min(run_length_, layout_.span() - layout_.offset(run_start_)), '\0');
}

void LogWriter::write_run() {
  if (!unwritten_) return;
  const Position from = std::max(run_start_, floor_);
  segments_.at(layout_.segment(run_start_))
      .write(layout_.offset(from), std::string_view(run_).substr(from - run_start_));
  unwritten_ = false;
  unsynced_ = true;
}

void LogWriter::sync_segment(Where where) {
  if (!unsynced_) return;
  File& segment = segments_.at(layout_.segment(run_start_));
  if (io_->strategy().sync == Sync::kFdatasync) segment.fdatasync(where);
  if (io_->strategy().sync == Sync::kFsync) segment.fsync(where);
  unsynced_ = false;
}

}  // namespace walcrash::wal
