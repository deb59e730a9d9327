// Calls that change a file's size, space or mode, and those that we cannot follow.
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/record/calls/held_call.h"
#include "walcrash/record/disk.h"

namespace walcrash::record {
namespace {

using trace::Family;
using trace::InodeId;

std::string fallocate_mode_name(int mode) {
  if ((mode & FALLOC_FL_COLLAPSE_RANGE) != 0) return "FALLOC_FL_COLLAPSE_RANGE";
  if ((mode & FALLOC_FL_INSERT_RANGE) != 0) return "FALLOC_FL_INSERT_RANGE";
  return fmt::format("the mode {:#x}", mode);
}

// A request's type and number, without the size of its argument, which differs between releases.
constexpr unsigned code(unsigned type, unsigned number) {
  return (type << 8U) | number;
}

// Whether a request could change a file's data or a directory's entries.
bool may_change(unsigned request) {
  // The types that filesystems use: the VFS and ext4, XFS, Btrfs, F2FS, bcachefs.
  constexpr unsigned kBtrfs = 0x94;
  constexpr unsigned kF2fs = 0xf5;
  constexpr std::array<unsigned, 5> kTypes{'f', 'X', kBtrfs, kF2fs, 0xbc};
  // Queries that take an argument, and hints.
  // clang-format off
  constexpr std::array kHarmless{
      code('f', 2), code('X', 32),                    // SETFLAGS, FSSETXATTR
      code('f', 11), code('X', 59),                   // FIEMAP, GETFSMAP
      code('f', 134), code('f', 135),                 // MEASURE_VERITY, READ_VERITY_METADATA
      code('f', 21), code('f', 22), code('f', 26),    // GET_ENCRYPTION_POLICY, _EX, _KEY_STATUS
      code('f', 18), code('f', 41), code('f', 42),    // ext4: PRECACHE_EXTENTS, GETSTATE, GET_ES_CACHE
      code('X', 38), code('X', 44), code('X', 56),    // XFS: GETBMAP, GETBMAPA, GETBMAPX
      code('X', 61), code('X', 101), code('X', 102),  // XFS: AG_GEOMETRY, FSBULKSTAT, _SINGLE
      code('X', 103), code('X', 105), code('X', 106), // XFS: FSINUMBERS, PATH_TO_HANDLE, FD_TO_HANDLE
      code(kBtrfs, 17), code(kBtrfs, 18),             // TREE_SEARCH, INO_LOOKUP
      code(kBtrfs, 20), code(kBtrfs, 30),             // SPACE_INFO, DEV_INFO
      code(kBtrfs, 35), code(kBtrfs, 36),             // INO_PATHS, LOGICAL_INO
      code(kBtrfs, 52), code(kBtrfs, 54),             // GET_DEV_STATS, FIDEDUPERANGE
      code(kBtrfs, 59), code(kBtrfs, 61),             // LOGICAL_INO_V2, GET_SUBVOL_ROOTREF
      code(kBtrfs, 62), code(kF2fs, 15),              // INO_LOOKUP_USER, PRECACHE_EXTENTS
  };
  // clang-format on
  return std::ranges::count(kTypes, _IOC_TYPE(request)) != 0 && _IOC_DIR(request) != _IOC_READ &&
         std::ranges::count(kHarmless, code(_IOC_TYPE(request), _IOC_NR(request))) == 0;
}

}  // namespace

void on_truncate(HeldCall& call) {
  const tracer::Handle file = call.first().file;
  const std::optional<InodeId> inode = call.writer().find(file);
  if (!inode) call.recorder().written_outside.wrote(file);
  if (inode && !call.admit(Family::kTruncate, *inode)) return;
  if (call.run().value_or(0) < 0 || !inode || !S_ISREG(file.status.st_mode)) return;
  call.log_truncation(*inode, file);
}

void on_fallocate(HeldCall& call) {
  const tracer::Handle file = call.descriptor(tracer::Arg::kFd).file;
  const std::optional<InodeId> inode = call.writer().find(file);
  if (!inode || !S_ISREG(file.status.st_mode)) return;
  const int mode = call.args().integer(tracer::Arg::kFlags);
  const std::uint64_t offset = call.args()[tracer::Arg::kOffset];
  const trace::Range range{offset, offset + call.args()[tracer::Arg::kLength]};
  const bool valid = !range.empty() && range.end <= trace::Range::kNoEnd;
  const bool frees = (mode & FALLOC_FL_PUNCH_HOLE) != 0;
  const trace::Claim claim =
      claim_of(*inode, file.status, valid && !frees ? range : trace::Range{0, 0});
  if (!call.admit(Family::kFallocate, *inode, claim) || !valid) return;

  const std::optional<std::int64_t> result = call.run();
  if (!result || *result == -ENOSPC || *result == -EDQUOT || *result == -EINTR) {
    call.catch_up(*inode, file);  // it may have got halfway
  } else if (*result == 0) {
    const std::optional<trace::Allocate> allocation = tracer::allocation_of(call.args(), *inode);
    if (!allocation) {
      call.refuse(fmt::format("changes {} with {}", call.writer().tree().path(*inode),
                              fallocate_mode_name(mode)),
                  "Copy the data instead, or --ignore the file");
    }
    call.log(*allocation);
    if (frees) call.recorder().injector.release(*inode, range);
  }
  call.log_permissions(*inode, file);
}

void on_chmod(HeldCall& call) {
  const tracer::Handle file = call.first().file;
  const std::optional<InodeId> inode = call.writer().find(file);
  if (inode && !call.admit(Family::kChmod, *inode)) return;
  call.run();
  if (inode) call.log_permissions(*inode, file);
}

void on_ioctl(HeldCall& call) {
  const auto request = static_cast<unsigned>(call.args()[tracer::Arg::kRequest]);
  if (request == FS_IOC_SETFLAGS || request == FS_IOC_FSSETXATTR) {
    call.run();
    call.recorder().synchrony.forget_attributes();
  }
  if (!may_change(request)) return;
  const std::optional<InodeId> inode = call.writer().find(call.descriptor(tracer::Arg::kFd).file);
  if (!inode) return;
  // Many filesystems cannot clone, so programs are ready to copy instead.
  if (request == FICLONE || request == FICLONERANGE) {
    call.recorder().tracer.refusals().insert("an ioctl that clones a file got EOPNOTSUPP");
    return call.answer(-EOPNOTSUPP);
  }
  // One that the kernel turns down has changed nothing, whatever it is.
  const std::int64_t result = call.run().value_or(0);
  if (result < 0 && result != -EIO && result != -ENOSPC && result != -EDQUOT && result != -EINTR)
    return;
  call.refuse(
      fmt::format("sends the request {:#x} to {}", request, call.writer().tree().path(*inode)),
      "Turn that feature of the program off, or --ignore the file");
}

void on_opaque(HeldCall& call) {
  // The source of a bind mount stays the same inodes, which we follow under any name.
  const tracer::Resolved place =
      call.args().has(tracer::Arg::kNewName) ? call.second() : call.first();
  if (const std::optional<InodeId> inode = call.writer().find(place.file)) {
    call.refuse("acts on " + call.writer().tree().path(*inode),
                "Do that before the run, or --ignore the path");
  }
}

}  // namespace walcrash::record
