// The steps of a small workload, which can be both simulated and run on a real filesystem.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "walcrash/litmus/listing.h"

namespace walcrash::litmus {

// One system call, on a descriptor that is opened and closed for it if it needs one.
struct Operation {
  enum class Kind : std::uint8_t {
    kCreate,
    kMkdir,
    kSymlink,
    kMkfifo,
    kTmpfile,  // opens with O_TMPFILE, writes, and links
    kUnlink,
    kRmdir,
    kLink,
    kRename,
    kExchange,
    kWrite,
    kStore,  // through a shared mapping
    kCopy,   // all of a file, to the start of another
    kTruncate,
    kFallocate,  // from offset 0
    kReserve,    // the same with FALLOC_FL_KEEP_SIZE
    kPunch,
    kZero,
    kChmod,
    kSetxattr,
    kFsync,
    kFdatasync,
    kMsync,
    kSyncFileRange,
    kSyncfs,
    // What the kernel or another program may do at any time. A model sees nothing of these.
    kBackgroundCommit,
    kBackgroundFsync,
    kBackgroundWriteback,
  };

  Kind kind = Kind::kSyncfs;
  std::string path;  // "." is the top, for a sync
  std::string to;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::string data;
  std::uint32_t mode = 0;
  int flags = 0;  // of a write or a tmpfile: O_DSYNC or O_SYNC, and O_DIRECT

  bool operator==(const Operation&) const = default;
};

struct Program {
  Listing start;  // wholly on disk
  std::vector<Operation> ops;

  bool operator==(const Program&) const = default;
};

// As in `write f 0 N*4096 O_DSYNC`. Requires at least one word.
Operation parse_operation(Words words);
std::string operation_text(const Operation& op);

}  // namespace walcrash::litmus
