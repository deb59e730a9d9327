// The transactions that are prepared and not yet finished, and their state files.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "walcrash/wal/log/format.h"
#include "walcrash/wal/log/io.h"

namespace walcrash::wal {

struct Prepared {
  std::string state;
  Position position = 0;  // of its record; 0 if it came from its file
  bool in_file = false;
};

class PreparedTable {
 public:
  // By id. Only a bug makes one come twice.
  using Entries = std::multimap<std::uint32_t, Prepared>;

  explicit PreparedTable(Io& io) : io_(&io) {}

  // Reads the state files, and refuses a damaged one. Those of `finished` transactions are not
  // read: a file whose removal was lost may hold another file's blocks by now.
  void load(const std::set<std::uint32_t>& finished);

  // These apply a record that is durable, for the first time or again.
  void prepare(const Record& record, Position position);
  void finish(std::uint32_t id);

  // Gives a file to each transaction whose record lies before `redo`, and syncs the directory.
  void checkpoint(Position redo);

  const Entries& entries() const { return entries_; }

 private:
  void write_file(std::uint32_t id, Prepared& prepared);

  Io* io_;
  Entries entries_;
};

}  // namespace walcrash::wal
