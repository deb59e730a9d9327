// Calls that change a file's size, space or mode, and those that we cannot follow.
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/record/disk.h"
#include "walcrash/record/held_call.h"

namespace walcrash::record {
namespace {

using trace::Family;
using trace::InodeId;

constexpr int kWriteZeroes = 0x80;  // FALLOC_FL_WRITE_ZEROES, since Linux 6.17
constexpr int kZeroing = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE | kWriteZeroes;

void catch_up(HeldCall& call, InodeId inode, const tracer::Handle& file) {
  const Fd reader = open_for_reading(file);
  if (!reader) fail_errno("cannot read {}", call.journal().tree().path(inode));
  call.journal().catch_up(call.origin(), inode, reader.get());
}

std::string fallocate_mode_name(int mode) {
  if ((mode & FALLOC_FL_COLLAPSE_RANGE) != 0) return "FALLOC_FL_COLLAPSE_RANGE";
  if ((mode & FALLOC_FL_INSERT_RANGE) != 0) return "FALLOC_FL_INSERT_RANGE";
  return fmt::format("the mode {:#x}", mode);
}

// Whether a request could change a file's data or a directory's entries.
bool may_change(unsigned request) {
  // The types that filesystems use: the VFS and ext4, XFS, Btrfs, F2FS, bcachefs.
  constexpr std::array<unsigned, 5> kTypes{'f', 'X', 0x94, 0xf5, 0xbc};
  constexpr std::array<unsigned, 4> kHarmless{FS_IOC_FIEMAP, FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR,
                                              FIDEDUPERANGE};
  return std::ranges::count(kTypes, _IOC_TYPE(request)) != 0 && _IOC_DIR(request) != _IOC_READ &&
         std::ranges::count(kHarmless, request) == 0;
}

}  // namespace

void on_truncate(HeldCall& call) {
  const tracer::Handle file = call.first().file;
  const std::optional<InodeId> inode = call.journal().find(file);
  if (inode && !call.admit(Family::kTruncate, *inode)) return;
  if (call.run().value_or(0) < 0 || !inode || !S_ISREG(file.status.st_mode)) return;
  const auto size = static_cast<std::uint64_t>(status_now(file).st_size);
  call.log(trace::Truncate{*inode, size});
  call.session().space.release(*inode, {.begin = size});
  call.log_permissions(*inode, file);
}

void on_fallocate(HeldCall& call) {
  const tracer::Handle file = call.descriptor(tracer::Arg::kFd).file;
  const std::optional<InodeId> inode = call.journal().find(file);
  if (!inode || !S_ISREG(file.status.st_mode) || !call.admit(Family::kFallocate, *inode)) return;
  const std::string path = call.journal().tree().path(*inode);
  const int mode = call.args().integer(tracer::Arg::kFlags);
  const std::uint64_t offset = call.args()[tracer::Arg::kOffset];
  const trace::Range range{offset, offset + call.args()[tracer::Arg::kLength]};
  if (range.empty() || range.end > trace::Range::kNoEnd) return;
  const bool frees = (mode & FALLOC_FL_PUNCH_HOLE) != 0;
  Space& space = call.session().space;
  if (!frees && call.session().options.faults.disk_full &&
      space.take(*inode, file.status, range, true) == 0) {
    return call.inject(path, ENOSPC);
  }

  const std::optional<std::int64_t> result = call.run();
  if (!result || *result == -ENOSPC || *result == -EDQUOT || *result == -EINTR) {
    catch_up(call, *inode, file);  // it may have got halfway
  } else if (*result == 0) {
    if ((mode & ~(kZeroing | FALLOC_FL_KEEP_SIZE | FALLOC_FL_UNSHARE_RANGE)) != 0) {
      call.refuse(fmt::format("changes {} with {}", path, fallocate_mode_name(mode)),
                  "Copy the data instead, or --ignore the file");
    }
    call.log(
        trace::Allocate{*inode, range, (mode & kZeroing) != 0, (mode & FALLOC_FL_KEEP_SIZE) == 0});
    if (frees) space.release(*inode, range);
  }
  call.log_permissions(*inode, file);
}

void on_chmod(HeldCall& call) {
  const tracer::Handle file = call.first().file;
  const std::optional<InodeId> inode = call.journal().find(file);
  if (inode && call.args().op() == tracer::Op::kChmod && !call.admit(Family::kChmod, *inode))
    return;
  call.run();
  if (inode) call.log_permissions(*inode, file);
}

void on_ioctl(HeldCall& call) {
  const auto request = static_cast<unsigned>(call.args()[tracer::Arg::kRequest]);
  if (!may_change(request)) return;
  const std::optional<InodeId> inode = call.journal().find(call.descriptor(tracer::Arg::kFd).file);
  if (!inode) return;
  // Many filesystems cannot clone, so programs are ready to copy instead.
  if (request == FICLONE || request == FICLONERANGE) return call.answer(-EOPNOTSUPP);
  call.refuse(
      fmt::format("sends the request {:#x} to {}", request, call.journal().tree().path(*inode)),
      "Turn that feature of the program off, or --ignore the file");
}

void on_opaque(HeldCall& call) {
  // The source of a bind mount stays the same inodes, which we follow under any name.
  const tracer::Resolved place =
      call.args().has(tracer::Arg::kNewName) ? call.second() : call.first();
  if (const std::optional<InodeId> inode = call.journal().find(place.file)) {
    call.refuse("acts on " + call.journal().tree().path(*inode),
                "Do that before the run, or --ignore the path");
  }
}

}  // namespace walcrash::record
