// The smallest database that needs a whole write-ahead log: commits, prepared transactions,
// checkpoints and recovery. All its functions throw Failure.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/wal/log/log_reader.h"
#include "walcrash/wal/log/log_writer.h"
#include "walcrash/wal/log/prepared.h"

namespace walcrash::wal {

// Fills an empty directory with a log that has been in use: `segments` segments full of old
// records, the last of which holds a checkpoint. All of it is durable on return.
void create_database(Io& io);

// Refuses a file that is damaged, or that was made for another segment size.
Control read_control(Io& io);

class Database {
 public:
  enum class Retention : std::uint8_t { kRecycle, kKeep };

  // Recovers: replays the log from the control file's redo position and, if that changed anything,
  // takes a checkpoint. It never lists the segments.
  explicit Database(Io& io);

  // Logs a commit, a prepare or a finish, and applies it. Afterwards it may be acknowledged.
  void execute(const Record& record, Placement placement = {});

  // In this order: data, state files and their directory, its record, the control file, recycling.
  void checkpoint(Retention retention);

  // What recovery found after the redo position.
  const std::vector<Logged>& replayed() const { return replayed_; }
  const PreparedTable::Entries& prepared() const { return prepared_.entries(); }
  // The id of the last record in the log.
  std::uint32_t last_id() const { return last_id_; }

 private:
  void recover();
  void sync_what_was_read(Cursor end);
  void apply(const Record& record, Position position);
  Control take_redo_position();
  void write_data();
  void write_control(const Control& control);
  void recycle_before(Position redo);

  Io* io_;
  Layout layout_;
  Control control_;  // as last written, but with the oldest segment that is left
  std::optional<LogWriter> log_;
  PreparedTable prepared_;
  std::map<std::uint32_t, std::string> dirty_slots_;
  std::vector<Logged> replayed_;
  std::uint32_t last_id_ = 0;
  bool recovering_ = true;
};

}  // namespace walcrash::wal
