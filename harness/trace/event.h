// What a run did, one event per step, in the order in which the steps took effect.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <variant>

#include "walcrash/trace/payloads.h"

namespace walcrash::trace {

enum class EventId : std::uint32_t {};  // users see it counted from 1, as "call N"
enum class InodeId : std::uint32_t {};  // never reused, unlike the kernel's numbers
enum class ProcessId : std::uint32_t {};
enum class SiteId : std::uint32_t {};
enum class RequestId : std::uint32_t {};  // of io_uring or Linux AIO; 0 for an ordinary call
enum class NameId : std::uint32_t {};     // a string in Trace::names

// The bytes from `begin` up to, but without, `end`.
struct Range {
  static constexpr std::uint64_t kNoEnd = std::numeric_limits<std::int64_t>::max();

  std::uint64_t begin = 0;
  std::uint64_t end = kNoEnd;

  bool empty() const { return end <= begin; }
  std::uint64_t size() const { return empty() ? 0 : end - begin; }
  Range within(Range other) const {
    return {begin > other.begin ? begin : other.begin, end < other.end ? end : other.end};
  }
  bool operator==(const Range&) const = default;
};

// A place in a directory.
struct Entry {
  InodeId directory{};
  NameId name{};

  auto operator<=>(const Entry&) const = default;
};

struct Permissions {
  std::uint32_t mode = 0644;  // the low 12 bits
  std::uint32_t user = 0;
  std::uint32_t group = 0;
  NameId attributes{};  // the extended ones, which crash as the mode does; see attributes.h

  bool operator==(const Permissions&) const = default;
};

// A new inode of any type gets its first name. An O_TMPFILE file has no Create: it is an inode
// that is written to, and perhaps linked.
struct Create {
  Entry entry;
  InodeId inode{};
};

struct Link {
  Entry entry;
  InodeId inode{};
};

// Also rmdir.
struct Unlink {
  Entry entry;
};

// A rename between two names of one inode changes nothing, and is no event.
struct Rename {
  Entry from;
  Entry to;
  bool exchange = false;
};

// At least one byte. An O_DSYNC or O_SYNC write is a Write followed by a Sync.
struct Write {
  InodeId inode{};
  std::uint64_t offset = 0;
  Blob data;
  bool atomic = false;  // the kernel has taken it with RWF_ATOMIC
};

// Also O_TRUNC.
struct Truncate {
  InodeId inode{};
  std::uint64_t size = 0;
};

// fallocate. FALLOC_FL_COLLAPSE_RANGE and FALLOC_FL_INSERT_RANGE have no event.
struct Allocate {
  InodeId inode{};
  Range range;
  bool zeroes = false;  // PUNCH_HOLE or ZERO_RANGE: the range's data is dropped
  bool grows = true;    // without KEEP_SIZE: the file reaches the range's end afterwards
};

// chmod, chown, setxattr or removexattr: all the values, as they are afterwards.
struct SetPermissions {
  InodeId inode{};
  Permissions permissions;
};

enum class SyncKind : std::uint8_t {
  kFsync,
  kFdatasync,
  kDsyncWrite,  // the end of an O_DSYNC or RWF_DSYNC write
  kSyncWrite,   // the end of an O_SYNC or RWF_SYNC write
  kMsync,       // with MS_SYNC
  kSyncfs,      // sync, or syncfs on this filesystem; the inode is its root
  kSyncFileRange,
  kDirsyncMount,  // the end of a change of this directory, under the mount option dirsync or sync
  kDirsyncFlag,   // the same, with the directory's attribute D or S
};

// Whether a filesystem may leave it without any effect on the disk.
constexpr bool is_mere_request(SyncKind kind) {
  return kind >= SyncKind::kSyncFileRange;
}

// Logged when the call returns.
struct Sync {
  SyncKind kind = SyncKind::kFsync;
  InodeId inode{};
  Range range;
  EventId began{};  // it covers the events before this one: those finished when it began
  int error = 0;    // EIO or the like, if the write-back failed
};

// A line that reached the workload's standard output, without its line end.
struct Mark {
  Blob text;
};

// The workload's own process exited successfully. Its daemons may go on.
struct Exit {};

// A fault was injected here, a window began or ended, or a request ended. It changes nothing by
// itself.
struct Injected {
  enum class Kind : std::uint8_t {
    kFault,      // the text is as in "write log failed with ENOSPC"
    kHeld,       // the text is the call that the gate holds, as in "fsync log"
    kLetGo,      // the text says why the gate opened
    kCompleted,  // the program knows that the event's request is complete; the text names that
  };

  NameId text{};
  Kind kind = Kind::kFault;
};

using Action = std::variant<Create, Link, Unlink, Rename, Write, Truncate, Allocate, SetPermissions,
                            Sync, Mark, Exit, Injected>;

inline bool is_atomic_write(const Action& action) {
  const auto* write = std::get_if<Write>(&action);
  return write != nullptr && write->atomic;
}

struct Event {
  Action action;
  NameId call{};  // the system call, as in "pwrite64"
  ProcessId process{};
  SiteId site{};
  std::uint32_t thread = 0;  // tells a process's threads apart; 0 for its first
  RequestId request{};
};

}  // namespace walcrash::trace
