// The fake filesystem's calls on descriptors.
#include "walcrash/sim/fake/fake_fs.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

namespace walcrash::sim {
namespace {

using trace::Family;
using trace::SyncKind;

bool fits(std::uint64_t offset, std::uint64_t length) {
  return offset < Range::kNoEnd && length < Range::kNoEnd - offset;
}

}  // namespace

Fs::Result FakeFs::open(std::string_view path, int flags, Where where) {
  if ((flags & (O_ACCMODE | O_CREAT | O_TRUNC)) != O_RDONLY) {
    if (const int error = admit(Family::kOpen, {path}, where).error) return -error;
  }
  const PathEnd place = tree_.resolve(path);
  if (const int error = open_error(place, flags)) return -error;
  const InodeId inode =
      place.inode ? *place.inode : create("openat", place, trace::FileType::kFile, where);
  if (place.inode && (flags & O_TRUNC) != 0) truncate("openat", inode, 0, where);

  auto free = std::ranges::find_if(descriptors_, [](const auto& slot) { return !slot; });
  if (free == descriptors_.end()) free = descriptors_.emplace(free);
  *free = Descriptor{inode, flags, recorder_ != nullptr ? plain_path(path) : ""};
  return free - descriptors_.begin();
}

int FakeFs::open_error(const PathEnd& place, int flags) const {
  constexpr int kKnown = O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_DSYNC | O_SYNC | O_CLOEXEC;
  if ((flags & ~kKnown) != 0) return EINVAL;
  if (place.error != 0) return place.error;
  if (!place.inode) return (flags & O_CREAT) != 0 ? 0 : ENOENT;
  if ((flags & O_CREAT) != 0 && (flags & O_EXCL) != 0) return EEXIST;
  switch (tree_.type(*place.inode)) {
    case trace::FileType::kFile: return 0;
    case trace::FileType::kDirectory: return (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) ? EISDIR : 0;
    case trace::FileType::kSymlink: return ELOOP;
    default: return ENXIO;
  }
}

Fs::Result FakeFs::close(int fd) {
  if (!descriptor(fd)) return -EBADF;
  descriptors_[fd].reset();
  return 0;
}

Fs::Result FakeFs::pread(int fd, std::span<char> out, std::uint64_t offset) {
  const std::optional<Descriptor> file = descriptor(fd);
  if (!file || (file->flags & O_ACCMODE) == O_WRONLY) return -EBADF;
  if (tree_.is_directory(file->inode)) return -EISDIR;
  if (!fits(offset, out.size())) return -EINVAL;
  const std::uint64_t count = tree_.file(file->inode).read(offset, out);
  if (recorder_ != nullptr && recorder_->cleaned_)
    recorder_->cleaned_->read(file->inode, {offset, offset + count});
  return static_cast<Result>(count);
}

Fs::Result FakeFs::pwrite(int fd, std::string_view data, std::uint64_t offset, Where where) {
  return write("pwrite64", fd, {&data, 1}, offset, where);
}

Fs::Result FakeFs::pwritev(int fd, std::span<const std::string_view> pieces, std::uint64_t offset,
                           Where where) {
  return write("pwritev", fd, pieces, offset, where);
}

Fs::Result FakeFs::write(std::string_view call, int fd, std::span<const std::string_view> pieces,
                         std::uint64_t offset, Where where) {
  const std::optional<Descriptor> target = writable(fd);
  if (!target) return -EBADF;
  std::uint64_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  if (!fits(offset, size)) return -EINVAL;
  if (recorder_ != nullptr) {
    const trace::Permit permit = admit(Family::kWrite, {target->path}, where,
                                       trace::Claim{target->inode, {offset, offset + size}});
    if (permit.error != 0 || permit.bytes == 0) return -permit.error;
    size = permit.bytes;
    const trace::Write write{target->inode, offset, recorder_->store(pieces, size)};
    recorder_->log(call, write, where);
    if (const auto sync = recorder_->builder_.sync_after(write, target->flags))
      recorder_->log(call, *sync, where);
  }
  FakeFile& file = tree_.file(target->inode);
  std::uint64_t done = 0;
  for (const std::string_view piece : pieces) {
    const std::string_view part = piece.substr(0, size - done);
    file.write(offset + done, part);
    done += part.size();
  }
  changed_ = true;
  return static_cast<Result>(size);
}

Fs::Result FakeFs::fallocate(int fd, std::uint64_t offset, std::uint64_t length, Where where) {
  const std::optional<Descriptor> target = writable(fd);
  if (!target) return -EBADF;
  if (length == 0 || !fits(offset, length)) return -EINVAL;
  const trace::Claim claim{target->inode, {offset, offset + length}};
  if (const int error = admit(Family::kFallocate, {target->path}, where, claim).error)
    return -error;
  tree_.file(target->inode).grow(claim.range.end);
  log_change("fallocate", trace::Allocate{target->inode, claim.range}, where);
  return 0;
}

Fs::Result FakeFs::ftruncate(int fd, std::uint64_t size, Where where) {
  if (!descriptor(fd)) return -EBADF;
  const std::optional<Descriptor> target = writable(fd);
  if (!target || !fits(size, 0)) return -EINVAL;
  if (const int error = admit(Family::kTruncate, {target->path}, where).error) return -error;
  truncate("ftruncate", target->inode, size, where);
  return 0;
}

void FakeFs::truncate(std::string_view call, InodeId file, std::uint64_t size, Where where) {
  if (recorder_ != nullptr) recorder_->injector_.release(file, {.begin = size});
  tree_.file(file).truncate(size);
  log_change(call, trace::Truncate{file, size}, where);
}

Fs::Result FakeFs::fsync(int fd, Where where) {
  return sync("fsync", SyncKind::kFsync, fd, where);
}

Fs::Result FakeFs::fdatasync(int fd, Where where) {
  return sync("fdatasync", SyncKind::kFdatasync, fd, where);
}

Fs::Result FakeFs::sync(std::string_view call, SyncKind kind, int fd, Where where) {
  const std::optional<Descriptor> target = descriptor(fd);
  if (!target) return -EBADF;
  if (recorder_ == nullptr) return 0;
  const int error = admit(Family::kFsync, {target->path}, where).error;
  const trace::Sync sync{kind, target->inode, {}, recorder_->builder_.now(), error};
  if (error != 0 && recorder_->cleaned_) {
    for (const auto& [file, offset, on_disk] : recorder_->cleaned_->give_up(sync)) {
      if (!recorder_->evicts_ || on_disk.empty()) continue;
      tree_.file(file).write(offset, on_disk);
      recorder_->log("eviction",
                     trace::Write{file, offset, recorder_->trace().payloads->add(on_disk)}, where);
    }
  }
  recorder_->log(call, sync, where);
  return -error;
}

void FakeFs::mark(std::string_view text, Where where) {
  if (recorder_ == nullptr) return;
  recorder_->log("write", trace::Mark{recorder_->store({&text, 1}, text.size())}, where);
}

// By value, since another actor may open files while a call is delayed.
std::optional<FakeFs::Descriptor> FakeFs::descriptor(int fd) const {
  if (fd < 0 || static_cast<std::size_t>(fd) >= descriptors_.size()) return std::nullopt;
  return descriptors_[fd];
}

std::optional<FakeFs::Descriptor> FakeFs::writable(int fd) const {
  std::optional<Descriptor> found = descriptor(fd);
  if (found && (found->flags & O_ACCMODE) == O_RDONLY) found.reset();
  return found;
}

trace::Permit FakeFs::admit(Family family, std::initializer_list<std::string_view> paths,
                            Where where, std::optional<trace::Claim> claim) {
  if (recorder_ == nullptr) return {};
  trace::Attempt attempt{.family = family};
  for (const std::string_view path : paths) attempt.paths.push_back(plain_path(path));
  if (claim && family == Family::kWrite) attempt.bytes = claim->range.size();
  return recorder_->admit(std::move(attempt), claim, where);
}

void FakeFs::log_change(std::string_view call, const trace::Action& action, Where where) {
  changed_ = true;
  if (recorder_ != nullptr) recorder_->log(call, action, where);
}

}  // namespace walcrash::sim
