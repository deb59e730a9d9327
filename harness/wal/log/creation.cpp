// The directory that every workload starts from.
#include <fcntl.h>

#include "walcrash/base/stop.h"
#include "walcrash/wal/log/database.h"
#include "walcrash/wal/log/segments.h"

namespace walcrash::wal {
namespace {

constexpr int kCreate = O_WRONLY | O_CREAT | O_EXCL;
// A long segment has old records in this many pages at each end, and zeros between.
constexpr std::uint64_t kOldPages = 2;

// A record begins in every sector, so that whatever ends at a sector's boundary is followed by one.
std::string old_page(Position page, Cursor& cursor) {
  std::string bytes = page_header(page);
  while (bytes.size() < kPageSize) {
    const std::uint64_t size = kSlotSize - (bytes.size() % kSlotSize);
    const Position start = page + bytes.size();
    bytes += encode({.body = std::string(size - kRecordHeaderSize, 'o')}, cursor.previous);
    cursor = {.end = start + size, .previous = start};
  }
  return bytes;
}

File write_old_segment(Io& io, std::uint64_t segment, Cursor& cursor) {
  const Layout layout(io.strategy().segment_bytes());
  File file = io.open(segment_path(segment), kCreate);
  fill(file, Init::kPwritev, io.strategy().segment_bytes());
  const std::uint64_t pages = layout.span() / kPageSize;
  for (std::uint64_t page = 0; page < pages; ++page) {
    if (page == kOldPages) page = std::max(page, pages - kOldPages);
    const std::uint64_t offset = page * kPageSize;
    file.write(offset, old_page((segment * layout.span()) + offset, cursor));
  }
  return file;
}

// Ends the log halfway through the last page of its segment.
Control write_checkpoint(Io& io, File& segment, Cursor old_end) {
  const Layout layout(io.strategy().segment_bytes());
  const Position start = old_end.end - (kPageSize / 2);
  const Cursor redo{.end = start, .previous = start - kSlotSize};
  std::string bytes = encode(number_record(Record::Kind::kCheckpoint, start), redo.previous);
  bytes.resize(old_end.end - start);
  segment.write(layout.offset(start), bytes);
  return {.segment_size = io.strategy().segment_bytes(), .redo = redo, .checkpoint = start};
}

void write_file(Io& io, std::string_view path, std::string content, std::uint64_t size) {
  content.resize(size);
  File file = io.open(path, kCreate);
  file.write(0, content);
  file.fsync();
}

}  // namespace

void create_database(Io& io) {
  io.mkdir(kSegmentDirectory);
  io.mkdir(kStateDirectory);
  Cursor cursor;
  Control control;
  for (std::uint64_t segment = 0; segment < io.strategy().segments; ++segment) {
    throw_if_interrupted();
    File file = write_old_segment(io, segment, cursor);
    if (segment + 1 == io.strategy().segments) control = write_checkpoint(io, file, cursor);
    file.fsync();
  }
  io.fsync_directory(kSegmentDirectory);
  write_file(io, kDataFile, "", kSlots * kSlotSize);
  write_file(io, kControlFile, encode(control), 2 * kControlSlotSize);
  io.fsync_directory(".");
}

}  // namespace walcrash::wal
