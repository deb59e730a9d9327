// The last guard against a change that went unrecorded: the replayed trace must be the directory.
#include <fcntl.h>

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/record/disk.h"
#include "walcrash/record/trace_writer.h"

namespace walcrash::record {
namespace {

using trace::InodeId;

[[noreturn]] void mismatch(const std::string& path, std::string_view how) {
  fail(
      "self-check: replaying the trace does not give the real directory: {} {}. Something changed "
      "it unrecorded, such as a server that was started earlier. Start that inside the workload, "
      "or --ignore the path",
      path, how);
}

class Comparison {
 public:
  explicit Comparison(TraceWriter& writer) : writer_(writer), tree_(writer.tree()) {}

  void compare(InodeId inode, const tracer::Handle& file, const std::string& path) {
    if (writer_.find(file) != inode) mismatch(path, "is another file");
    const trace::Permissions expected = tree_.node(inode).permissions;
    const trace::Inode real = inode_of(file, writer_.trace().names, path, expected.attributes);
    trace::Inode& start = writer_.trace().inodes[inode];
    if (real.type != start.type || real.target != start.target) mismatch(path, "is another file");
    if (real.permissions.attributes != expected.attributes)
      mismatch(path, "has other extended attributes");
    if (real.permissions != expected) mismatch(path, "has another mode or owner");
    start.modified = real.modified;
    if (real.type == trace::FileType::kDirectory) compare_entries(inode, file, path);
    if (real.type == trace::FileType::kFile) compare_data(inode, file, path);
  }

 private:
  // The workload may have taken our permission away, and only it may change the directory.
  Fd open_or_warn(const tracer::Handle& file, const std::string& path) {
    Fd fd = open_for_reading(file);
    if (!fd && errno != EACCES) fail_errno("self-check: cannot read {}", path);
    if (!fd) {
      writer_.trace().recording.warnings.push_back(
          fmt::format("The self-check could not compare {}, which is not readable.", path));
    }
    return fd;
  }

  void compare_entries(InodeId inode, const tracer::Handle& directory, const std::string& path) {
    if (!open_or_warn(directory, path)) return;
    const trace::Names& names = writer_.trace().names;
    const std::vector<std::string> real = list_directory(AT_FDCWD, directory.link(), path);
    for (const auto& [name, child] : tree_.node(inode).entries) {
      const std::string below = child_path(path, names[name]);
      if (!std::ranges::binary_search(real, names[name]) && !writer_.ignores(below)) {
        mismatch(below, "is missing");
      }
    }
    for (const std::string& name : real) {
      const std::string below = child_path(path, name);
      if (writer_.ignores(below)) continue;
      const std::optional<trace::NameId> known = names.find(name);
      const std::optional<InodeId> child = known ? tree_.lookup({inode, *known}) : std::nullopt;
      if (!child) mismatch(below, "was made by no recorded call");
      const tracer::Handle file = tracer::Handle::open(directory.fd.get(), name, false);
      if (!file) fail_errno("self-check: cannot examine {}", below);
      compare(*child, file, below);
    }
  }

  void compare_data(InodeId inode, const tracer::Handle& file, const std::string& path) {
    const auto size = static_cast<std::uint64_t>(file.status.st_size);
    if (size != tree_.node(inode).size) {
      mismatch(path, fmt::format("has {} bytes, not {}", size, tree_.node(inode).size));
    }
    if (size == 0) return;
    const Fd fd = open_or_warn(file, path);
    if (!fd) return;
    for_each_difference(fd.get(), size, tree_, inode, [&](std::uint64_t offset, std::string_view) {
      mismatch(path, fmt::format("differs at byte {}", offset));
    });
  }

  TraceWriter& writer_;
  const trace::Tree& tree_;
};

}  // namespace

void self_check(TraceWriter& writer) {
  const trace::Recording& recording = writer.trace().recording;
  for (const InodeId root : writer.trace().roots) {
    const std::string path = recording.directories().at(index_of(root));
    const tracer::Handle top = tracer::Handle::open(AT_FDCWD, path, true);
    if (!top) mismatch(path, "is missing");
    Comparison(writer).compare(root, top, recording.name_of(root));
  }
}

}  // namespace walcrash::record
