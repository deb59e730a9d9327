// The steps of a small workload, which can be both simulated and run on a real filesystem.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "walcrash/litmus/snapshot.h"

namespace walcrash::litmus {

// One system call, on a descriptor that is opened and closed for it if it needs one.
struct Op {
  enum class Kind : std::uint8_t {
    kCreate,
    kMkdir,
    kUnlink,
    kRmdir,
    kLink,
    kRename,
    kExchange,
    kWrite,
    kTruncate,
    kFallocate,  // from offset 0
    kPunch,
    kChmod,
    kFsync,
    kFdatasync,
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
  int flags = 0;  // of a write: O_DSYNC or O_SYNC, and O_DIRECT

  bool operator==(const Op&) const = default;
};

struct Program {
  Snapshot start;  // wholly on disk
  std::vector<Op> ops;

  bool operator==(const Program&) const = default;
};

// As in `write f 0 N*4096 O_DSYNC`. Requires at least one word.
Op parse_op(Words words);
std::string op_text(const Op& op);

}  // namespace walcrash::litmus
