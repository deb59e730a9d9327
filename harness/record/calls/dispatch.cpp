// For each Op: when the kernel stops its calls for the recorder, and what handles them then.
#include <fcntl.h>
#include <sys/mman.h>

#include "walcrash/record/calls/held_call.h"

namespace walcrash::record {
namespace {

using tracer::Arg;
using tracer::Op;
using tracer::Trap;

struct Handler {
  void (*handle)(HeldCall&) = nullptr;
  Trap trap = Trap::always();
  bool samples = true;  // the mappings are sampled first
};

Handler handler_of(Op op) {
  constexpr std::uint32_t kChangingOpen = O_CREAT | O_TRUNC | (O_TMPFILE & ~O_DIRECTORY);
  switch (op) {
    case Op::kOpen: return {on_open, Trap::if_any_bit(Arg::kFlags, kChangingOpen)};
    case Op::kOpenByHandle: return {on_open_by_handle, Trap::if_any_bit(Arg::kFlags, O_TRUNC)};
    case Op::kMkdir:
    case Op::kMknod:
    case Op::kSymlink:
    case Op::kBind: return {on_create};
    case Op::kLink: return {on_link};
    case Op::kUnlink:
    case Op::kRmdir: return {on_unlink};
    case Op::kRename: return {on_rename};
    case Op::kWrite:
    case Op::kCopy: return {.handle = on_write, .samples = false};
    case Op::kRead: return {.handle = on_read, .samples = false};
    case Op::kTruncate: return {on_truncate};
    case Op::kFallocate: return {on_fallocate};
    case Op::kChmod:
    case Op::kSetXattr: return {on_chmod};
    case Op::kIoctl: return {.handle = on_ioctl, .samples = false};
    case Op::kOpaque: return {on_opaque};
    case Op::kFsync:
    case Op::kFdatasync:
    case Op::kSyncFileRange:
    case Op::kSyncfs:
    case Op::kMsync: return {on_sync};
    case Op::kMap: return {on_map, Trap::if_any_bit(Arg::kFlags, MAP_SHARED)};
    case Op::kProtect: return {on_protect, Trap::if_any_bit(Arg::kProtection, PROT_WRITE), false};
    case Op::kAdvise: return {on_advise, Trap::if_equal(Arg::kFlags, MADV_REMOVE)};
    case Op::kExit: return {on_exit_group};
    default: return {nullptr, Trap::never()};
  }
}

}  // namespace

tracer::Filter filter_for(const Options& options) {
  const bool may_inject = options.keep_attempts || !options.faults.faults.empty();
  return tracer::Filter([&](const tracer::Call& call) {
    Trap trap = handler_of(call.op).trap;
    if (call.op == Op::kOpen && may_inject) trap.value |= O_ACCMODE;
    if (call.op == Op::kMap && fails_syncs(options.faults)) {
      trap = Trap::if_no_bit(Arg::kFlags, MAP_ANONYMOUS);
    }
    return call.op == Op::kRead && !fails_syncs(options.faults) ? Trap::never() : trap;
  });
}

void dispatch(HeldCall& call) {
  const Handler handler = handler_of(call.args().op());
  if (handler.samples) call.recorder().mappings.sample();
  // A filter of the workload's own may stop any call.
  if (handler.handle != nullptr) handler.handle(call);
}

}  // namespace walcrash::record
