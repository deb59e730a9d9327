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
  Scanner(Snapshot& out, InodeId root)
      : out_(out),
        trace_(out.trace),
        root_(root),
        top_(trace_.recording.directories().at(index_of(root))) {}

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
            "{} is a mount point, and a directory under test is one filesystem. Unmount it, or "
            "--ignore it; or mount it elsewhere, link to that, and give that as another --dir",
            shown(below));
      }
      const InodeId child = add(file, below, skipped);
      trace_.inodes[id].entries.emplace(trace_.names.intern(name), child);
      if (skipped) continue;
      const InodeId known = out_.followed.emplace(file.id(), child).first->second;
      if (trace_.roots.holding(known) != root_) {
        fail(
            "{} is also in {}, but each directory under test is a filesystem of its own. Make it a "
            "copy, or give one --dir that holds both",
            shown(below), trace_.recording.directories().at(index_of(trace_.roots.holding(known))));
      }
    }
  }

 private:
  std::string shown(const std::string& path) const {
    if (root_ == trace::Roots::kFirst) return top_ + (path == "." ? "" : "/" + path);
    return top_ + path.substr(trace_.recording.name_of(root_).size());
  }

  InodeId add(const tracer::Handle& file, const std::string& path, bool ignored) {
    if (!S_ISDIR(file.status.st_mode) && file.status.st_nlink > 1) {
      const auto [known, added] =
          linked_.emplace(std::pair(file.id(), ignored), trace_.inodes.next_id());
      if (!added) return known->second;
    }
    const InodeId id = trace_.inodes.add(inode_of(file, trace_.names, shown(path)));
    trace_.roots.put(id, root_);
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
  InodeId root_;
  std::string top_;
  // An ignored name of a followed file is a file of its own, which stays as it was.
  std::map<std::pair<tracer::FileId, bool>, InodeId> linked_;
  std::string buffer_;
};

}  // namespace

trace::Recording locate_directories(const Options& options) {
  namespace fs = boost::filesystem;
  if (options.directories.size() > trace::kMaxDirectories) {
    fail("there can be at most {} directories under test", trace::kMaxDirectories);
  }
  std::vector<std::string> paths;
  for (const std::string& directory : options.directories) {
    boost::system::error_code error;
    const std::string path = fs::canonical(directory, error).string();
    if (error) fail("cannot use the directory {}: {}", directory, error.message());
    if (!fs::is_directory(path, error)) fail("{} is not a directory", directory);
    for (const std::string& earlier : paths) {
      const bool inner = lies_under(earlier, path);
      const bool outer = lies_under(path, earlier);
      if (inner && outer) fail("the directory {} is given twice", path);
      if (inner || outer) {
        fail(
            "{} lies in {}, but each directory under test is a filesystem of its own. Give the "
            "outer one alone, or move the inner one out and leave a symlink in its place",
            inner ? path : earlier, inner ? earlier : path);
      }
    }
    paths.push_back(path);
  }
  trace::Recording recording{.directory = paths.at(0), .ignored = options.ignore};
  for (std::size_t i = 1; i < paths.size(); ++i) {
    recording.others.push_back(
        {paths[i], i <= options.names.size()
                       ? options.names[i - 1]
                       : fs::path(paths[i]).lexically_relative(paths.front()).string()});
  }
  return recording;
}

Snapshot take_snapshot(const Options& options) {
  Snapshot out;
  trace::Trace& trace = out.trace;
  trace.recording = locate_directories(options);
  trace.inodes.clear();
  for (const std::string& path : trace.recording.directories()) {
    const tracer::Handle& top = out.roots.emplace_back(tracer::Handle::open(AT_FDCWD, path, true));
    if (!top) fail_errno("cannot use the directory {}", path);
    const InodeId root = trace.inodes.add(inode_of(top, trace.names, path));
    trace.roots.put(root, root);
    out.followed.emplace(top.id(), root);
  }
  for (std::size_t i = 0; i < out.roots.size(); ++i) {
    const auto root = id_at<InodeId>(i);
    Scanner(out, root).add_entries(root, out.roots[i], trace.recording.name_of(root), false);
  }
  return out;
}

trace::Trace snapshot(const std::string& directory, std::span<const std::string> ignore) {
  return take_snapshot({.directories = {directory}, .ignore = {ignore.begin(), ignore.end()}})
      .trace;
}

}  // namespace walcrash::record
