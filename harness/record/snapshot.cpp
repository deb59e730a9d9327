#include "walcrash/record/snapshot.h"

#include <fcntl.h>

#include <algorithm>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/stop.h"
#include "walcrash/record/disk.h"
#include "walcrash/record/record.h"
#include "walcrash/trace/limits.h"
#include "walcrash/trace/paths.h"

namespace walcrash::record {
namespace {

using trace::InodeId;

constexpr std::uint64_t kLongestExtent = std::uint64_t{1} << 20U;

bool is_mount_point(const tracer::Handle& file) {
  struct statx status{};
  return ::statx(file.fd.get(), "", AT_EMPTY_PATH, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

class Scanner {
 public:
  explicit Scanner(Snapshot& out) : out_(out), trace_(out.trace) {}

  void add_entries(InodeId id, const tracer::Handle& directory, const std::string& path,
                   bool ignored) {
    if (std::ranges::count(path, '/') >= trace::kMaxDepth) {
      fail("directories nest deeper than the limit of {} in {:.200}...", trace::kMaxDepth,
           shown(path));
    }
    for (const std::string& name : list_directory(AT_FDCWD, directory.link(), shown(path))) {
      throw_if_interrupted();
      const std::string below = child_path(path, name);
      const tracer::Handle file = tracer::Handle::open(directory.fd.get(), name, false);
      if (!file) fail_errno("cannot examine {}", shown(below));
      const bool skipped = ignored || trace::ignores(trace_.recording, below);
      if (skipped && (S_ISCHR(file.status.st_mode) || S_ISBLK(file.status.st_mode))) continue;
      if (!skipped && is_mount_point(file)) {
        fail(
            "{} is a mount point, and the models speak of one filesystem. Unmount it, --ignore "
            "it, or give it as --dir",
            shown(below));
      }
      const InodeId child = add(file, below, skipped);
      trace_.inodes[id].entries.emplace(trace_.names.intern(name), child);
      if (!skipped) out_.followed.emplace(file.id(), child);
    }
  }

 private:
  std::string shown(const std::string& path) const {
    return trace_.recording.directory + (path == "." ? "" : "/" + path);
  }

  InodeId add(const tracer::Handle& file, const std::string& path, bool ignored) {
    if (!S_ISDIR(file.status.st_mode) && file.status.st_nlink > 1) {
      const auto [known, added] =
          linked_.emplace(std::pair(file.id(), ignored), trace_.inodes.next_id());
      if (!added) return known->second;
    }
    const InodeId id = trace_.inodes.add(inode_of(file, trace_.names, shown(path)));
    if (S_ISDIR(file.status.st_mode)) add_entries(id, file, path, ignored);
    if (S_ISREG(file.status.st_mode) && file.status.st_size > 0) {
      add_data(trace_.inodes[id], file, shown(path));
    }
    return id;
  }

  void add_data(trace::Inode& inode, const tracer::Handle& file, const std::string& what) {
    const Fd fd = open_for_reading(file);
    if (!fd) fail_errno("cannot read {}", what);
    inode.size = static_cast<std::uint64_t>(file.status.st_size);
    if (inode.size > trace::kMaxFileSize)
      fail("{} passes the limit of {} bytes", what, trace::kMaxFileSize);
    for (const trace::Range range : data_ranges(fd.get(), inode.size)) {
      for (std::uint64_t at = range.begin; at < range.end; at += kLongestExtent) {
        throw_if_interrupted();
        buffer_.resize(std::min(kLongestExtent, range.end - at));
        if (read_at(fd.get(), at, buffer_, what) != buffer_.size()) {
          fail("{} shrank while it was read. Stop whatever else is using the directory", what);
        }
        inode.extents.push_back({at, trace_.payloads->add(buffer_)});
      }
    }
  }

  Snapshot& out_;
  trace::Trace& trace_;
  // An ignored name of a followed file is a file of its own, which stays as it was.
  std::map<std::pair<tracer::FileId, bool>, InodeId> linked_;
  std::string buffer_;
};

}  // namespace

Snapshot take_snapshot(const std::string& directory, std::span<const std::string> ignore) {
  boost::system::error_code error;
  const std::string absolute = boost::filesystem::canonical(directory, error).string();
  if (error) fail("cannot use the directory {}: {}", directory, error.message());
  Snapshot out{.root = tracer::Handle::open(AT_FDCWD, absolute, true)};
  if (!out.root) fail_errno("cannot use the directory {}", directory);
  if (!S_ISDIR(out.root.status.st_mode)) fail("{} is not a directory", directory);
  out.trace.recording.directory = absolute;
  out.trace.recording.ignored.assign(ignore.begin(), ignore.end());
  out.trace.inodes[trace::Roots::kFirst] = inode_of(out.root, out.trace.names, directory);
  out.followed.emplace(out.root.id(), trace::Roots::kFirst);
  Scanner(out).add_entries(trace::Roots::kFirst, out.root, ".", false);
  return out;
}

bool matches_any(std::span<const std::string> globs, const std::string& path) {
  return trace::ignores({.ignored = {globs.begin(), globs.end()}}, path);
}

trace::Trace snapshot(const std::string& directory, std::span<const std::string> ignore) {
  return take_snapshot(directory, ignore).trace;
}

}  // namespace walcrash::record
