// The one table of the kernel's system calls: what each does to files, and what its arguments are.
// The recorder, the importer and the tracer of checkers all work from it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace walcrash::tracer {

// What a call does. All forms of a call share one.
enum class Op : std::uint8_t {
  kHarmless,  // neither reads nor changes a file
  kAsync,     // of io_uring or Linux AIO; the tracer makes ordinary calls of its requests
  kGuarded,   // could get round the tracer with some arguments; the tracer sees to it

  kOpen,          // without kFlags or kOpenHow it is creat
  kOpenByHandle,  // kFd is any file of the filesystem
  kRead,
  kWrite,
  kCopy,  // from kFd to kNewFd, inside the kernel
  kSeek,
  kList,
  kStat,    // shows size, mode, identity and link count
  kAccess,  // depends on the mode
  kReadlink,
  kLookup,  // only resolves its operand: chdir, statfs, timestamps, watches, reading xattrs
  kExecute,
  kConnect,  // kSocketAddress may hold a path; for sendmsg it is inside kMessage
  kBind,
  kIoctl,

  kTruncate,
  kFallocate,
  kFsync,
  kFdatasync,
  kSyncFileRange,
  kSyncfs,  // without kFd it is sync

  kMkdir,
  kMknod,
  kSymlink,
  kLink,
  kUnlink,  // with AT_REMOVEDIR, a directory
  kRmdir,
  kRename,
  kChmod,     // also chown
  kSetXattr,  // also removexattr. An access list changes the mode

  kMap,
  kRemap,  // may show more of a mapped file
  kProtect,
  kAdvise,
  kMsync,

  kExit,
  kOpaque,  // mounts, swap, accounting, modules: uses its operands in ways that we cannot follow
};

// What else a call does. A tracer can ask the kernel for such things, but the reader of a log has
// to follow them.
enum class Aside : std::uint8_t {
  kNone,
  kDup,
  kFcntl,
  kClose,
  kCloseRange,
  kSend,  // may pass descriptors on
  kReceive,
  kStream,  // like Op::kWrite or Op::kCopy, to a pipe or a socket, which may be standard output
  kUnmap,
  kChdir,
  kUmask,
  kFork,
  kUnshare,
  kUnseen,  // after it, files change without a call, or paths mean something else
};

// What an argument is.
enum class Arg : std::uint8_t {
  kOther,
  kFd,       // the file, or the directory at which kPath or kName starts
  kPath,     // a path whose last link is followed, unless the flags say otherwise
  kName,     // a path whose last link is not followed, unless the flags say otherwise
  kNewFd,    // the same for the second operand: the destination
  kNewName,  // never followed
  kAtFlags,  // AT_SYMLINK_NOFOLLOW, AT_SYMLINK_FOLLOW, AT_EMPTY_PATH, AT_REMOVEDIR
  kFlags,    // the call's own: O_, RWF_, RENAME_, FALLOC_, MAP_, MS_, MADV_, SEEK_, SPLICE_F_
  kOpenHow,
  kBuffer,
  kVector,       // of iovec; kLength counts them
  kLength,       // for truncate, the new size
  kOffset,       // for preadv2 and pwritev2, -1 means the descriptor's position
  kOffsetHigh,   // its upper half on 32-bit machines; strace does not print it
  kOffsetAt,     // the address of kFd's offset, or null for the descriptor's position
  kNewOffsetAt,  // the same for kNewFd
  kAddress,
  kProtection,
  kRequest,        // of ioctl, prctl or seccomp
  kSocketAddress,  // of kLength bytes
  kMessage,        // a msghdr; with kLength, that many mmsghdr
  kStatus,
  kMode,
  kUser,
  kGroup,
  kAttribute,  // the name of an extended attribute, whose value is kBuffer
  kWords,      // of a command
};

struct Call {
  static constexpr int kAbsent = -1;

  std::string_view name;
  int x86_64 = kAbsent;
  int aarch64 = kAbsent;
  Op op = Op::kHarmless;
  std::array<Arg, 6> args{};
  Aside aside = Aside::kNone;

  // On the machine that we were built for.
  constexpr int number() const {
#if defined(__x86_64__)
    return x86_64;
#elif defined(__aarch64__)
    return aarch64;
#else
#error "walcrash records on x86-64 and aarch64 only"
#endif
  }

  constexpr std::optional<std::size_t> position(Arg arg) const {
    for (std::size_t i = 0; i < args.size(); ++i) {
      if (args[i] == arg) return i;
    }
    return std::nullopt;
  }
};

std::span<const Call> all_calls();
// Null for a number that the table does not know.
const Call* find_call(std::uint64_t number);
const Call* find_call(std::string_view name);

// A request of io_uring or Linux AIO.
struct AsyncRequest {
  std::uint32_t id = 0;              // from 1, in the order of submission
  std::vector<std::uint32_t> after;  // sorted: those that it is linked or drained behind
  std::optional<std::pair<std::uint64_t, std::uint64_t>> synced;  // an fsync's range, if not all
};

// A call that a tracee is making.
struct Invocation {
  const Call* call = nullptr;
  std::array<std::uint64_t, 6> values{};
  std::uint64_t instruction = 0;
  std::uint64_t stack = 0;
  std::shared_ptr<const AsyncRequest> request;  // if it stands for one

  Op op() const { return call->op; }
  bool has(Arg arg) const { return call->position(arg).has_value(); }
  // 0 if the call has no such argument.
  std::uint64_t operator[](Arg arg) const { return has(arg) ? values[*call->position(arg)] : 0; }
  // For descriptors and flags, of which the kernel reads only the low half.
  int integer(Arg arg) const { return static_cast<int>((*this)[arg]); }
};

}  // namespace walcrash::tracer
