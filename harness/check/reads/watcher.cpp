#include "walcrash/check/reads/watcher.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "walcrash/base/error.h"

namespace walcrash::check {

using tracer::Op;

tracer::Filter checker_filter(Watch watch) {
  using tracer::Trap;
  constexpr tracer::Arg kFlags = tracer::Arg::kFlags;
  const bool reads = watch == Watch::kAll;
  return tracer::Filter([&](const tracer::Call& call) {
    switch (call.op) {
      case Op::kMap:
        return reads ? Trap::if_no_bit(kFlags, MAP_ANONYMOUS)
                     : Trap::if_any_bit(kFlags, MAP_SHARED);
      case Op::kOpen: return reads ? Trap::always() : Trap::if_any_bit(kFlags, O_CREAT | O_TRUNC);
      // A listing always stops, since its order is ours.
      case Op::kRead:
      case Op::kSeek:
      case Op::kStat:
      case Op::kAccess:
      case Op::kReadlink: return reads ? Trap::always() : Trap::never();
      // A mapping counts as read, and as written if it could be, from the start.
      case Op::kProtect:
      case Op::kAdvise:
      case Op::kMsync:
      case Op::kExit: return Trap::never();
      default: return Trap::always();
    }
  });
}

void Watcher::follow(StoppedCall& call) {
  dispatch(call);
  if (call.result() == -ENOSPC || call.result() == -EDQUOT) workspace_->refuse_lack_of_room();
}

void Watcher::dispatch(StoppedCall& call) {
  switch (call.args().op()) {
    case Op::kOpen: return paths_.open(call);
    case Op::kStat: return paths_.stat(call);
    case Op::kReadlink: locator_.first(call); return;
    case Op::kAccess:
    case Op::kLookup: return paths_.use(call);
    case Op::kExecute: return paths_.execute(call);
    case Op::kConnect: return paths_.connect(call);
    case Op::kTruncate: return paths_.truncate(call);
    case Op::kChmod:
    case Op::kSetXattr: return paths_.change_permissions(call);
    case Op::kBind: return paths_.bind(call);
    case Op::kMkdir:
    case Op::kMknod:
    case Op::kSymlink: return paths_.create(call);
    case Op::kLink: return paths_.link(call);
    case Op::kUnlink:
    case Op::kRmdir: return paths_.remove(call);
    case Op::kRename: return paths_.rename(call);

    case Op::kRead: return descriptors_.read(call);
    case Op::kWrite: return descriptors_.write(call);
    case Op::kCopy: return descriptors_.copy(call);
    case Op::kSeek: return descriptors_.seek(call);
    case Op::kList: return descriptors_.list(call);
    case Op::kFallocate: return descriptors_.allocate(call);
    case Op::kIoctl: return descriptors_.control(call);
    case Op::kMap: return descriptors_.map(call);
    case Op::kRemap: return descriptors_.remap(call);
    case Op::kFsync:
    case Op::kFdatasync:
    case Op::kSyncFileRange:
    case Op::kSyncfs: return descriptors_.sync(call);

    default:
      // Not understood. Its operands are looked up only to keep it out of the live directory.
      locator_.first(call);
      locator_.second(call);
      return tracker_.lose_track();
  }
}

void Watcher::finish() {
  locator_.finish();
  if (!sees_reads()) return state_->touch_everything();
  const auto path = workspace_->find_unseen_use(tracker_);
  if (!path) return;
  fail(
      "something escaped the trace: a process that the checker did not start has used {} in the "
      "crash state, so what the answer depends on is unknown. Let the checker start its own server",
      *path);
}

bool Watcher::may_come_from_state(const std::string& word) const {
  constexpr std::uint64_t kLargestScript = std::uint64_t{1} << 20U;
  sim::View& state = state_->unnoted();
  return state.trace().names.find(word) ||
         std::ranges::any_of(tracker_.inodes_read(), [&](InodeId inode) {
           if (state.trace().inodes[inode].type != trace::FileType::kFile) return false;
           if (state.size(inode) > kLargestScript) return false;
           std::string bytes(state.size(inode), '\0');
           state.read(inode, 0, bytes);
           std::erase(bytes, '\0');  // as shells do
           return bytes.find(word) != std::string::npos;
         });
}

}  // namespace walcrash::check
