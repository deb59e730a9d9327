#include "walcrash/import/logged_call.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <cstdio>
#include <map>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::import {

Op LoggedCall::op() const {
  if (aside() != Aside::kStream) return form->op;
  return form->position(Arg::kNewFd) ? Op::kCopy : Op::kWrite;
}

bool LoggedCall::may_change() const {
  return op() == Op::kOpen || op() == Op::kWrite || op() == Op::kCopy || op() == Op::kBind ||
         op() == Op::kTruncate || op() == Op::kFallocate ||
         (op() >= Op::kMkdir && op() <= Op::kSetXattr);
}

const Value* LoggedCall::find(Arg arg) const {
  std::optional<std::size_t> position = form->position(arg);
  if (!position && arg == Arg::kPath) position = form->position(Arg::kName);
  if (!position && arg == Arg::kBuffer) position = form->position(Arg::kVector);
  if (position && *position > form->position(Arg::kOffsetHigh).value_or(SIZE_MAX)) --*position;
  return position && *position < arguments.size() ? &arguments[*position] : nullptr;
}

const Value& LoggedCall::operator[](Arg arg) const {
  const Value* value = find(arg);
  if (value == nullptr) fail("an argument is missing");
  return *value;
}

tracer::Invocation LoggedCall::numbers(std::initializer_list<Arg> wanted) const {
  tracer::Invocation out{form};
  for (const Arg arg : wanted) {
    const std::optional<std::size_t> position = form->position(arg);
    if (!position || (*this)[arg].has("NULL")) continue;
    const bool named = arg == Arg::kFlags || arg == Arg::kAtFlags;
    out.values.at(*position) = named ? flag_bits((*this)[arg]) : (*this)[arg].count();
  }
  return out;
}

int flag_bits(const Value& flags) {
  // clang-format off
#define WALCRASH_FLAG(name) {#name, name}
  // Each has been held against what its call does to files. Those that make no difference to a
  // crash, and that the C library may lack, are 0.
  static const std::map<std::string_view, int> kFlags{
      {"0", 0},
      WALCRASH_FLAG(O_RDONLY), WALCRASH_FLAG(O_WRONLY), WALCRASH_FLAG(O_RDWR),
      WALCRASH_FLAG(O_ACCMODE), WALCRASH_FLAG(O_CREAT), WALCRASH_FLAG(O_EXCL),
      WALCRASH_FLAG(O_TRUNC), WALCRASH_FLAG(O_APPEND), WALCRASH_FLAG(O_DSYNC),
      WALCRASH_FLAG(O_SYNC), WALCRASH_FLAG(O_DIRECT), WALCRASH_FLAG(O_DIRECTORY),
      WALCRASH_FLAG(O_NOFOLLOW), WALCRASH_FLAG(O_CLOEXEC), WALCRASH_FLAG(O_PATH),
      WALCRASH_FLAG(O_TMPFILE), {"O_NOCTTY", 0}, {"O_NONBLOCK", 0}, {"O_LARGEFILE", 0},
      {"O_NOATIME", 0}, {"FASYNC", 0},

      WALCRASH_FLAG(AT_SYMLINK_NOFOLLOW), WALCRASH_FLAG(AT_SYMLINK_FOLLOW),
      WALCRASH_FLAG(AT_EMPTY_PATH), WALCRASH_FLAG(AT_REMOVEDIR),

      WALCRASH_FLAG(RWF_DSYNC), WALCRASH_FLAG(RWF_SYNC), WALCRASH_FLAG(RWF_APPEND),
      {"RWF_NOAPPEND", 0x20}, {"RWF_HIPRI", 0}, {"RWF_NOWAIT", 0}, {"RWF_DONTCACHE", 0},
      {"RWF_ATOMIC", tracer::kAtomicWrite}, {"RWF_NOSIGNAL", 0},

      WALCRASH_FLAG(FALLOC_FL_KEEP_SIZE), WALCRASH_FLAG(FALLOC_FL_PUNCH_HOLE),
      WALCRASH_FLAG(FALLOC_FL_ZERO_RANGE), WALCRASH_FLAG(FALLOC_FL_UNSHARE_RANGE),
      WALCRASH_FLAG(FALLOC_FL_COLLAPSE_RANGE), WALCRASH_FLAG(FALLOC_FL_INSERT_RANGE),
      {"FALLOC_FL_ALLOCATE_RANGE", 0}, {"FALLOC_FL_WRITE_ZEROES", 0x80},

      WALCRASH_FLAG(RENAME_NOREPLACE), WALCRASH_FLAG(RENAME_EXCHANGE),
      WALCRASH_FLAG(RENAME_WHITEOUT),

      WALCRASH_FLAG(MS_SYNC), WALCRASH_FLAG(MS_ASYNC), WALCRASH_FLAG(MS_INVALIDATE),
      WALCRASH_FLAG(SYNC_FILE_RANGE_WAIT_BEFORE), WALCRASH_FLAG(SYNC_FILE_RANGE_WRITE),
      WALCRASH_FLAG(SYNC_FILE_RANGE_WAIT_AFTER),
      {"SPLICE_F_MOVE", 0}, {"SPLICE_F_NONBLOCK", 0}, {"SPLICE_F_MORE", 0}, {"SPLICE_F_GIFT", 0},
  };
#undef WALCRASH_FLAG
  // clang-format on
  int bits = 0;
  for (const std::string_view word : split(flags.text, '|')) {
    const auto known = kFlags.find(trim(word));
    if (known == kFlags.end()) {
      fail("the flag {} is not understood; use a newer strace without -X, or `walcrash record`",
           trim(word));
    }
    bits |= known->second;
  }
  return bits;
}

}  // namespace walcrash::import
