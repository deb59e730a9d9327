// Reads the log from a redo position to its end. It has no end marker: it ends at the first record
// that is not valid, and the reader looks at no byte beyond that one.
#pragma once

#include <vector>

#include "walcrash/wal/log/format.h"
#include "walcrash/wal/log/io.h"

namespace walcrash::wal {

struct Logged {
  Position position = 0;
  Record record;
};

struct LogTail {
  std::vector<Logged> records;  // without skips
  Cursor end;                   // after the last of them
};

LogTail read_log(Io& io, Cursor redo);

}  // namespace walcrash::wal
