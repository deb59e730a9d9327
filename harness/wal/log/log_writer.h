// Appends records to the segments.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "walcrash/wal/log/format.h"
#include "walcrash/wal/log/io.h"

namespace walcrash::wal {

// Each write covers the whole run of `blocks` pages that the log has reached, earlier records and
// unused zeros included, as PostgreSQL rewrites its last page.
class LogWriter {
 public:
  // It never rewrites what lies before `start`.
  LogWriter(Io& io, Cursor start, std::uint32_t blocks);

  // Returns the record's position once it is as durable as the strategy's `sync` makes it. Any
  // segment that it needs is there before a byte is written.
  Position append(const Record& record, Placement placement = {});

  Cursor cursor() const { return cursor_; }

 private:
  void put(Position start, const Record& record);
  void enter(Position position);
  void write_run();
  void sync_segment(Where where = Where::current());

  Io* io_;
  Layout layout_;
  std::uint64_t run_length_;
  Cursor cursor_;
  Position floor_;                          // where it started
  std::map<std::uint64_t, File> segments_;  // the open ones
  Position run_start_ = 0;
  std::string run_;  // empty before the first record
  bool unwritten_ = false;
  bool unsynced_ = false;
};

}  // namespace walcrash::wal
