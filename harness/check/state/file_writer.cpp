#include "walcrash/check/state/file_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <vector>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/stop.h"
#include "walcrash/base/text.h"
#include "walcrash/sim/fake/fake_file.h"

namespace walcrash::check {
namespace {

using sim::kBlockSize;

constexpr std::uint64_t kChunkSize = 64 * kBlockSize;
constexpr std::time_t kUnknownTime = 1577836800;  // 2020-01-01
constexpr std::int64_t kNanoseconds = 1'000'000'000;
constexpr std::string_view kWhat = "a crash state";

class ContentWriter {
 public:
  ContentWriter(int fd, sim::View& state, trace::InodeId file, std::uint64_t old_size)
      : fd_(fd), state_(&state), file_(file), old_size_(old_size) {}

  // `blocks` starts at the boundary of a block, and ends at one or at the size.
  void write(Range blocks) {
    if (blocks.size() <= kChunkSize) return copy(blocks);
    if (!data_) data_ = state_->data_ranges(file_);
    auto next = std::ranges::upper_bound(*data_, blocks.begin, {}, &Range::end);
    for (; next != data_->end() && next->begin < blocks.end; ++next) {
      const Range data = whole_blocks(*next, kBlockSize).within(blocks);
      if (data.empty()) continue;
      make_hole({blocks.begin, data.begin});
      copy(data);
      blocks.begin = data.end;
    }
    make_hole(blocks);
  }

 private:
  void copy(Range blocks) {
    for (std::uint64_t offset = blocks.begin; offset < blocks.end; offset += kChunkSize) {
      throw_if_interrupted();
      buffer_.resize(std::min(kChunkSize, blocks.end - offset));
      ensure(state_->read(file_, offset, buffer_) == buffer_.size(),
             "a file is as long as it says");
      put(offset, buffer_);
    }
  }

  // One call for each run of blocks that are zeros, or are not.
  void put(std::uint64_t offset, std::string_view bytes) const {
    while (!bytes.empty()) {
      const bool zeros = sim::all_zeros(bytes.substr(0, kBlockSize));
      std::size_t length = kBlockSize;
      while (length < bytes.size() && sim::all_zeros(bytes.substr(length, kBlockSize)) == zeros) {
        length += kBlockSize;
      }
      length = std::min(length, bytes.size());
      if (zeros) {
        make_hole(range_at(offset, length));
      } else {
        write_at(fd_, offset, bytes.substr(0, length), kWhat);
      }
      offset += length;
      bytes.remove_prefix(length);
    }
  }

  void make_hole(Range range) const {
    range = range.within({0, old_size_});
    if (range.empty()) return;
    const Range hole = whole_blocks(range, kBlockSize);
    if (::fallocate(fd_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(hole.begin),
                    static_cast<off_t>(hole.size())) == 0) {
      return;
    }
    if (errno != EOPNOTSUPP) fail_errno("cannot write {}", kWhat);
    const std::string zeros(kChunkSize, '\0');
    for (; !range.empty(); range.begin += kChunkSize) {
      throw_if_interrupted();
      write_at(fd_, range.begin, std::string_view(zeros).substr(0, range.size()), kWhat);
    }
  }

  int fd_;
  sim::View* state_;
  trace::InodeId file_;
  std::uint64_t old_size_;  // from here on the file is a hole already
  std::optional<std::vector<Range>> data_;
  std::string buffer_;
};

// Without root only the group can be given, and only one of the user's own.
void write_owner(int directory, const char* name, trace::Permissions permissions) {
  const auto give = [&](uid_t user, gid_t group) {
    return ::fchownat(directory, name, user, group, AT_SYMLINK_NOFOLLOW) == 0;
  };
  if (!give(permissions.user, permissions.group) && !give(::geteuid(), permissions.group) &&
      !give(::geteuid(), ::getegid())) {
    fail_errno("cannot set the owner of {} in {}", name, kWhat);
  }
}

// Leaves the labels that the machine gives to every file. A new file may have inherited an access
// list. All are removed first, or the order of their listing would show the file's history.
// Returns whether the mode may have changed.
bool write_attributes(int directory, const std::string& name, bool is_link,
                      const trace::Attributes& attributes) {
  const std::string path =
      name.starts_with('/') ? name : fmt::format("/proc/self/fd/{}/{}", directory, name);
  const ssize_t length = ::llistxattr(path.c_str(), nullptr, 0);
  if (length <= 0 && attributes.empty()) return false;
  if (!is_link) ::chmod(path.c_str(), S_IRWXU);
  std::string old(static_cast<std::size_t>(std::max<ssize_t>(length, 0)), '\0');
  ::llistxattr(path.c_str(), old.data(), old.size());
  for (const std::string_view key : split(old, '\0')) {
    if (key.empty() || (key.starts_with("security.") && key != "security.capability")) continue;
    ::lremovexattr(path.c_str(), std::string(key).c_str());
  }
  // "user." comes first, since an access list may take away the right to set it.
  for (auto next = attributes.rbegin(); next != attributes.rend(); ++next) {
    const auto& [key, value] = *next;
    if (::lsetxattr(path.c_str(), key.c_str(), value.data(), value.size(), 0) == 0) continue;
    if (errno == EPERM && (key.starts_with("security.") || key.starts_with("trusted."))) continue;
    fail(
        "cannot set the extended attribute {} of {} in {}: {}; TMPDIR chooses where states are "
        "written",
        key, name, kWhat, errno_text(errno));
  }
  return true;
}

timespec time_of(std::int64_t modified) {
  if (modified == 0) return {.tv_sec = kUnknownTime};
  const std::int64_t fraction = ((modified % kNanoseconds) + kNanoseconds) % kNanoseconds;
  return {.tv_sec = (modified / kNanoseconds) - (modified % kNanoseconds < 0 ? 1 : 0),
          .tv_nsec = fraction};
}

}  // namespace

void write_contents(int fd, sim::View& state, trace::InodeId file, const RangeSet& stale) {
  struct stat status{};
  if (::fstat(fd, &status) != 0) fail_errno("cannot write {}", kWhat);
  const auto old_size = static_cast<std::uint64_t>(status.st_size);
  const std::uint64_t size = state.size(file);
  if (size != old_size && ::ftruncate(fd, static_cast<off_t>(size)) != 0) {
    fail_errno("cannot make a file of {} bytes in {}", size, kWhat);
  }
  RangeSet blocks;
  for (const Interval part : stale) blocks += interval_of(whole_blocks(range_of(part), kBlockSize));
  ContentWriter writer(fd, state, file, old_size);
  for (const Interval part : blocks) writer.write(range_of(part).within({0, size}));
}

void write_metadata(int directory, const std::string& name, const Metadata& metadata) {
  const trace::Permissions& permissions = metadata.permissions;
  const auto require = [&](int result) {
    if (result != 0) fail_errno("cannot set the attributes of {} in {}", name, kWhat);
  };
  struct stat status{};
  require(::fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW));
  const bool other_owner = status.st_uid != permissions.user || status.st_gid != permissions.group;
  if (other_owner) write_owner(directory, name.c_str(), permissions);
  // A change of owner clears the capabilities and the set-user-ID bit.
  const bool is_link = S_ISLNK(status.st_mode);
  const bool other_list = write_attributes(directory, name, is_link, metadata.attributes);
  if (!is_link && (other_owner || other_list || (status.st_mode & ALLPERMS) != permissions.mode)) {
    require(::fchmodat(directory, name.c_str(), permissions.mode, 0));
  }
  const std::array times{time_of(metadata.modified), time_of(metadata.modified)};
  require(::utimensat(directory, name.c_str(), times.data(), AT_SYMLINK_NOFOLLOW));
}

}  // namespace walcrash::check
