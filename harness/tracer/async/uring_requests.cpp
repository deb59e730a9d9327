#include "walcrash/tracer/async/uring_requests.h"

#include <algorithm>

#include "walcrash/tracer/async/transfer_call.h"

namespace walcrash::tracer::uring {
namespace {

using enum Opcode;

bool is_any(const Sqe& sqe, std::initializer_list<Opcode> opcodes) {
  return std::ranges::count(opcodes, sqe.opcode) > 0;
}

bool is_transfer(const Sqe& sqe) {
  return is_write(sqe) || is_any(sqe, {kRead, kReadv, kReadFixed, kReadvFixed});
}

}  // namespace

bool works_on_paths(const Sqe& sqe) {
  return is_any(sqe, {kOpenat, kOpenat2, kStatx, kRenameat, kUnlinkat, kMkdirat, kSymlinkat,
                      kLinkat, kSetxattr, kGetxattr, kMadvise, kBind});
}

bool is_write(const Sqe& sqe) {
  return is_any(sqe, {kWrite, kWritev, kWriteFixed, kWritevFixed});
}

bool uses_descriptor(const Sqe& sqe) {
  return is_transfer(sqe) || is_any(sqe, {kFsync, kSyncFileRange, kFallocate, kFtruncate, kFadvise,
                                          kClose, kFsetxattr, kFgetxattr, kSplice, kUringCmd});
}

std::optional<Invocation> ordinary_call(const Tracee& tracee, const Invocation& from,
                                        const Sqe& sqe, int fd) {
  const auto file = static_cast<std::uint64_t>(fd);
  const std::uint64_t flags = sqe.op_flags;
  const auto call = [&](std::string_view name, const std::array<std::uint64_t, 6>& values) {
    return call_beside(from, name, values);
  };
  // A registered buffer is named by its address too.
  if (is_transfer(sqe)) {
    if (sqe.has(Sqe::kBufferSelect) || sqe.attributes != 0) return std::nullopt;
    return transfer_call(tracee, from,
                         {is_write(sqe), is_any(sqe, {kReadv, kWritev, kReadvFixed, kWritevFixed}),
                          file, sqe.address, sqe.length, sqe.offset, sqe.op_flags});
  }
  switch (sqe.opcode) {
    case kFsync: return call((flags & 1U) != 0 ? "fdatasync" : "fsync", {file});
    case kSyncFileRange: return call("sync_file_range", {file, sqe.offset, sqe.length, flags});
    case kFallocate: return call("fallocate", {file, sqe.length, sqe.offset, sqe.address});
    case kFtruncate: return call("ftruncate", {file, sqe.offset});
    case kFadvise:
      return call("fadvise64",
                  {file, sqe.offset, sqe.address != 0 ? sqe.address : sqe.length, flags});
    case kMadvise:
      return call("madvise", {sqe.address, sqe.offset != 0 ? sqe.offset : sqe.length, flags});
    case kOpenat: return call("openat", {file, sqe.address, flags, sqe.length});
    case kOpenat2: return call("openat2", {file, sqe.address, sqe.offset, sqe.length});
    case kClose: return call("close", {file});
    case kStatx: return call("statx", {file, sqe.address, flags, sqe.length, sqe.offset});
    case kRenameat: return call("renameat2", {file, sqe.address, sqe.length, sqe.offset, flags});
    case kUnlinkat: return call("unlinkat", {file, sqe.address, flags});
    case kMkdirat: return call("mkdirat", {file, sqe.address, sqe.length});
    case kSymlinkat: return call("symlinkat", {sqe.address, file, sqe.offset});
    case kLinkat: return call("linkat", {file, sqe.address, sqe.length, sqe.offset, flags});
    case kFsetxattr: return call("fsetxattr", {file, sqe.address, sqe.offset, sqe.length, flags});
    case kSetxattr:
      return call("setxattr", {sqe.address3, sqe.address, sqe.offset, sqe.length, flags});
    case kFgetxattr: return call("fgetxattr", {file, sqe.address, sqe.offset, sqe.length});
    case kGetxattr: return call("getxattr", {sqe.address3, sqe.address, sqe.offset, sqe.length});
    case kBind: return call("bind", {file, sqe.address, sqe.offset});
    default: return std::nullopt;
  }
}

bool breaks_link(const Tracee& tracee, const Invocation& ordinary, std::int64_t result) {
  const Op op = ordinary.op();
  if (op != Op::kRead && op != Op::kWrite) {
    return result < 0 && (op == Op::kOpen || op == Op::kBind || op == Op::kHarmless);
  }
  std::int64_t asked = 0;
  for (const iovec& buffer : tracee.buffers(ordinary).value_or(std::vector<iovec>{})) {
    asked += static_cast<std::int64_t>(buffer.iov_len);
  }
  return result != asked;
}

}  // namespace walcrash::tracer::uring
