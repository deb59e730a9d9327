#include "walcrash/tracer/requests.h"

#include <fcntl.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace walcrash::tracer {
namespace {

using trace::SyncKind;

// Whether it makes or removes its last component, which even a trailing slash does not follow.
bool acts_on_entry(Op op) {
  return op == Op::kMkdir || op == Op::kMknod || op == Op::kSymlink || op == Op::kUnlink ||
         op == Op::kRmdir || op == Op::kRename;
}

}  // namespace

bool follows_link(const Invocation& call, int open_flags, std::string_view path) {
  if (path.ends_with('/') && !acts_on_entry(call.op())) return true;
  if (call.op() == Op::kOpen) {
    return (open_flags & O_NOFOLLOW) == 0 &&
           (open_flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
  }
  return call.has(Arg::kPath) ? (call[Arg::kAtFlags] & AT_SYMLINK_NOFOLLOW) == 0
                              : (call[Arg::kAtFlags] & AT_SYMLINK_FOLLOW) != 0;
}

bool appends(int open_flags, int write_flags) {
  constexpr int kNoAppend = 0x20;  // RWF_NOAPPEND, since Linux 6.9
  return ((open_flags & O_APPEND) != 0 && (write_flags & kNoAppend) == 0) ||
         (write_flags & RWF_APPEND) != 0;
}

trace::Range whole_pages(const Invocation& call, std::uint64_t page_size) {
  const std::uint64_t end = call[Arg::kAddress] + call[Arg::kLength];
  return {call[Arg::kAddress], (end + page_size - 1) / page_size * page_size};
}

std::optional<trace::Allocate> allocation_of(const Invocation& call, trace::InodeId file) {
  constexpr int kWriteZeroes = 0x80;  // FALLOC_FL_WRITE_ZEROES, since Linux 6.17
  constexpr int kZeroing = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE | kWriteZeroes;
  const int mode = call.integer(Arg::kFlags);
  if ((mode & ~(kZeroing | FALLOC_FL_KEEP_SIZE | FALLOC_FL_UNSHARE_RANGE)) != 0)
    return std::nullopt;
  const trace::Range range{call[Arg::kOffset], call[Arg::kOffset] + call[Arg::kLength]};
  return trace::Allocate{file, range, (mode & kZeroing) != 0, (mode & FALLOC_FL_KEEP_SIZE) == 0};
}

std::optional<trace::Sync> sync_of(const Invocation& call, trace::InodeId file,
                                   const trace::Roots& roots) {
  if (call.op() == Op::kSyncfs) return trace::Sync{SyncKind::kSyncfs, roots.holding(file)};
  if (call.op() == Op::kFsync) return trace::Sync{SyncKind::kFsync, file};
  if (call.op() == Op::kFdatasync) return trace::Sync{SyncKind::kFdatasync, file};
  trace::Range range{.begin = call[Arg::kOffset]};
  if (call[Arg::kLength] != 0) range.end = range.begin + call[Arg::kLength];
  if (range.empty() || range.end > trace::Range::kNoEnd) return std::nullopt;
  return trace::Sync{SyncKind::kSyncFileRange, file, range};
}

bool is_write_error(int error) {
  constexpr int kFirstRestartCode = 512;
  constexpr std::array kNotStarted{EAGAIN, EBADF,  EINTR,      EINVAL,
                                   ENOMEM, ENOSYS, EOPNOTSUPP, ESPIPE};
  return error < kFirstRestartCode && std::ranges::count(kNotStarted, error) == 0;
}

}  // namespace walcrash::tracer
