#include "walcrash/record/disk.h"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>

#include <boost/icl/interval_set.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/stop.h"
#include "walcrash/base/text.h"
#include "walcrash/trace/attributes.h"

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

// For a call that tells the size when it is given no room. If it fails, errno says why.
std::optional<std::string> read_sized(const std::function<ssize_t(char*, std::size_t)>& get) {
  std::string out;
  ssize_t size = get(nullptr, 0);
  if (size > 0) {
    out.resize(static_cast<std::size_t>(size));
    size = get(out.data(), out.size());
  }
  return size < 0 ? std::nullopt : std::optional(out.substr(0, static_cast<std::size_t>(size)));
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

bool is_later(timespec time, timespec than) {
  return std::pair(time.tv_sec, time.tv_nsec) > std::pair(than.tv_sec, than.tv_nsec);
}

std::int64_t modified_at(const struct stat& status) {
  constexpr std::int64_t kBillion = 1'000'000'000;
  constexpr std::int64_t kMostSeconds = (INT64_MAX / kBillion) - 1;
  const std::int64_t time =
      (std::clamp<std::int64_t>(status.st_mtim.tv_sec, -kMostSeconds, kMostSeconds) * kBillion) +
      status.st_mtim.tv_nsec;
  return time == 0 ? 1 : time;  // 0 would stand for "unknown"
}

trace::Permissions permissions_of(const tracer::Handle& file, const struct stat& status,
                                  trace::Names& names, std::string_view what, trace::NameId known) {
  const std::string link = file.link();
  const auto list =
      read_sized([&](char* out, std::size_t size) { return ::listxattr(link.c_str(), out, size); });
  if (!list && errno != EOPNOTSUPP) fail_errno("cannot list the extended attributes of {}", what);
  trace::Attributes attributes;
  const std::string all = list.value_or("");
  for (const std::string_view view : split(all, '\0')) {
    const std::string name(view);
    if (!trace::is_recorded_attribute(name)) continue;
    auto value = read_sized([&](char* out, std::size_t size) {
      return ::getxattr(link.c_str(), name.c_str(), out, size);
    });
    if (!value && errno == EACCES) {
      if (auto old = trace::attributes_of(names, known).extract(name)) value = old.mapped();
    }
    if (!value) fail_errno("cannot read the attribute {} of {}", name, what);
    attributes.emplace(name, std::move(*value));
  }
  return {status.st_mode & ALLPERMS, status.st_uid, status.st_gid,
          trace::intern_attributes(names, attributes)};
}

// Space that was preallocated before the run looks like a hole, but for the count of blocks.
trace::Claim claim_of(trace::InodeId inode, const struct stat& status, Range range) {
  const bool dense = status.st_blocks * S_BLKSIZE >= status.st_size;
  return {inode, range, dense ? static_cast<std::uint64_t>(status.st_size) : 0};
}

std::string child_path(std::string_view directory, std::string_view name) {
  return directory == "." ? std::string(name) : fmt::format("{}/{}", directory, name);
}

trace::Inode inode_of(const tracer::Handle& file, trace::Names& names, std::string_view what,
                      trace::NameId known) {
  trace::Inode inode{.permissions = permissions_of(file, file.status, names, what, known),
                     .modified = modified_at(file.status)};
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
