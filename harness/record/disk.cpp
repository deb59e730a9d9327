#include "walcrash/record/disk.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include <boost/icl/interval_set.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/stop.h"

namespace walcrash::record {
namespace {

using trace::Range;

constexpr std::uint64_t kSector = 512;
constexpr std::uint64_t kPiece = std::uint64_t{256} << 10U;

// Where either side has data.
boost::icl::interval_set<std::uint64_t> worth_comparing(int fd, std::uint64_t size,
                                                        const trace::Tree::Node& node) {
  using Interval = boost::icl::interval<std::uint64_t>;
  boost::icl::interval_set<std::uint64_t> all;
  for (const auto [begin, end] : data_ranges(fd, size)) all += Interval::right_open(begin, end);
  for (const auto& [offset, blob] : node.extents)
    all += Interval::right_open(offset, offset + blob.size);
  return all & Interval::right_open(0, size);
}

std::vector<Range> differences(std::string_view real, std::string_view expected) {
  std::vector<Range> out;
  if (real == expected) return out;
  for (std::size_t i = 0; i < real.size(); ++i) {
    if (real[i] == expected[i]) continue;
    if (out.empty() || i - out.back().end >= kSector) out.push_back({i, i});
    out.back().end = i + 1;
  }
  return out;
}

}  // namespace

Fd open_for_reading(const tracer::Handle& file) {
  return Fd(::open(file.link().c_str(), O_RDONLY | O_CLOEXEC));
}

struct stat status_now(const tracer::Handle& file) {
  struct stat status{};
  if (::fstat(file.fd.get(), &status) != 0) fail_errno("cannot examine a file of the workload");
  return status;
}

trace::Permissions permissions_of(const struct stat& status) {
  return {status.st_mode & ALLPERMS, status.st_uid, status.st_gid};
}

// Space that was preallocated before the run looks like a hole, but for the count of blocks.
trace::Claim claim_of(trace::InodeId inode, const struct stat& status, Range range) {
  const bool dense = status.st_blocks * S_BLKSIZE >= status.st_size;
  return {inode, range, dense ? static_cast<std::uint64_t>(status.st_size) : 0};
}

std::string child_path(std::string_view directory, std::string_view name) {
  return directory == "." ? std::string(name) : fmt::format("{}/{}", directory, name);
}

trace::Inode inode_of(const tracer::Handle& file, std::string_view what) {
  trace::Inode inode{.permissions = permissions_of(file.status)};
  const mode_t mode = file.status.st_mode;
  if (S_ISDIR(mode)) {
    inode.type = trace::FileType::kDirectory;
  } else if (S_ISFIFO(mode)) {
    inode.type = trace::FileType::kFifo;
  } else if (S_ISSOCK(mode)) {
    inode.type = trace::FileType::kSocket;
  } else if (S_ISLNK(mode)) {
    inode.type = trace::FileType::kSymlink;
    inode.target = file.target();
    if (inode.target.empty()) fail_errno("cannot read the link {}", what);
  } else if (!S_ISREG(mode)) {
    fail("{} is a device, which is not modelled. Keep it elsewhere, or --ignore it", what);
  }
  return inode;
}

std::vector<Range> data_ranges(int fd, std::uint64_t size) {
  std::vector<Range> out;
  for (std::uint64_t at = 0; at < size; at = out.back().end) {
    const off_t begin = ::lseek(fd, static_cast<off_t>(at), SEEK_DATA);
    if (begin < 0 && errno == ENXIO) break;
    const off_t end = begin < 0 ? -1 : ::lseek(fd, begin, SEEK_HOLE);
    // A filesystem that cannot tell has data everywhere.
    const Range found =
        end < 0 ? Range{at}
                : Range{static_cast<std::uint64_t>(begin), static_cast<std::uint64_t>(end)};
    if (found.within({0, size}).empty()) break;
    out.push_back(found.within({0, size}));
  }
  return out;
}

void for_each_difference(int fd, std::uint64_t size, const trace::Tree& tree, trace::InodeId inode,
                         const std::function<void(std::uint64_t, std::string_view)>& found) {
  const std::string path = tree.path(inode);
  std::string real;
  std::string expected;
  for (const auto& range : worth_comparing(fd, size, tree.node(inode))) {
    for (std::uint64_t at = range.lower(); at < range.upper(); at += kPiece) {
      throw_if_interrupted();
      real.resize(std::min(kPiece, range.upper() - at));
      real.resize(read_at(fd, at, real, path));
      expected.resize(real.size());
      tree.read(inode, at, expected);
      for (const Range part : differences(real, expected)) {
        found(at + part.begin, std::string_view(real).substr(part.begin, part.size()));
      }
    }
  }
}

}  // namespace walcrash::record
