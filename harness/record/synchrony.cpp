#include "walcrash/record/synchrony.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <algorithm>

#include <fmt/format.h>

#include "walcrash/base/text.h"
#include "walcrash/record/disk.h"

namespace walcrash::record {
namespace {

// Those of its filesystem, which end its mount's line. Only there does dirsync show.
std::string mount_options(const tracer::Handle& file) {
  constexpr std::string_view kKey = "mnt_id:";
  const std::string about = tracer::read_proc(fmt::format("/proc/self/fdinfo/{}", file.fd.get()));
  const std::string mounts = tracer::read_proc("/proc/thread-self/mountinfo");
  for (const std::string_view fact : lines_of(about)) {
    if (!fact.starts_with(kKey)) continue;
    for (const std::string_view mount : lines_of(mounts)) {
      const std::vector<std::string_view> fields = split(mount, ' ');
      if (fields.front() == trim(fact.substr(kKey.size()))) return std::string(fields.back());
    }
  }
  return {};
}

}  // namespace

Synchrony::Synchrony(TraceWriter& writer) : writer_(&writer) {
  for (const trace::InodeId root : writer.trace().roots) {
    const std::string text = mount_options(writer.top(root));
    const std::vector<std::string_view> options = split(text, ',');
    const auto has = [&](std::string_view option) {
      if (std::ranges::count(options, option) == 0) return false;
      writer.note(fmt::format("The verdict relies on the mount option {}.", option));
      return true;
    };
    mounts_.push_back({has("sync"), has("dirsync")});
  }
}

int Synchrony::write_flags(trace::InodeId file, const tracer::Descriptor& descriptor) {
  const bool is_synchronous =
      mount_of(file).sync ||
      (attributes_of(file, descriptor.file, descriptor.shared) & FS_SYNC_FL) != 0;
  return is_synchronous ? O_DSYNC : 0;
}

std::optional<trace::SyncKind> Synchrony::directory_sync(trace::InodeId directory,
                                                         const tracer::Handle& handle) {
  const Mount mount = mount_of(directory);
  if (mount.sync || mount.dirsync) return trace::SyncKind::kDirsyncMount;
  if (attributes_of(directory, handle, false) != 0) return trace::SyncKind::kDirsyncFlag;
  return std::nullopt;
}

Synchrony::Mount Synchrony::mount_of(trace::InodeId inode) const {
  return mounts_.at(index_of(writer_->trace().roots.holding(inode)));
}

int Synchrony::attributes_of(trace::InodeId inode, const tracer::Handle& handle, bool is_open) {
  const auto [known, is_new] = attributes_.try_emplace(inode);
  int& flags = known->second;
  if (!is_new) return flags;
  const Fd opened = is_open ? Fd() : open_for_reading(handle);
  // It fails on a filesystem that has no such attributes.
  if (::ioctl(is_open ? handle.fd.get() : opened.get(), FS_IOC_GETFLAGS, &flags) != 0) flags = 0;
  flags &= FS_SYNC_FL | FS_DIRSYNC_FL;
  if (flags != 0) writer_->note("The verdict relies on the attribute S or D that chattr sets.");
  return flags;
}

}  // namespace walcrash::record
