#include "walcrash/wal/log/io.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

namespace walcrash::wal {
namespace {

using Result = sim::Fs::Result;

Result checked(Result result, std::string_view call, std::string_view path) {
  if (result >= 0) return result;
  throw Failure(
      fmt::format("{} of {} failed: {}", call, path, errno_text(static_cast<int>(-result))));
}

}  // namespace

File::File(File&& other) noexcept
    : io_(other.io_), fd_(std::exchange(other.fd_, -1)), path_(std::move(other.path_)) {}

File::~File() {
  if (fd_ >= 0) io_->fs_->close(fd_);
}

std::string File::read(std::uint64_t offset, std::size_t size) {
  io_->scheduler().before(path_);
  std::string bytes(size, '\0');
  bytes.resize(checked(io_->fs_->pread(fd_, bytes, offset), "read", path_));
  return bytes;
}

void File::write(std::uint64_t offset, std::string_view data, Where where) {
  while (!data.empty()) {
    io_->scheduler().before(path_);
    const std::uint64_t done = written(io_->fs_->pwrite(fd_, data, offset, where), data.size());
    offset += done;
    data.remove_prefix(done);
  }
}

void File::write(std::uint64_t offset, std::span<std::string_view> pieces, Where where) {
  std::uint64_t left = 0;
  for (const std::string_view piece : pieces) left += piece.size();
  while (left > 0) {
    io_->scheduler().before(path_);
    std::uint64_t done = written(io_->fs_->pwritev(fd_, pieces, offset, where), left);
    offset += done;
    left -= done;
    for (; !pieces.empty() && done >= pieces.front().size(); pieces = pieces.subspan(1)) {
      done -= pieces.front().size();
    }
    if (!pieces.empty()) pieces.front().remove_prefix(done);
  }
}

std::uint64_t File::written(Result result, std::uint64_t asked) const {
  // Like PostgreSQL, take a write that makes no progress for a full disk.
  const Result done = checked(result == 0 ? -ENOSPC : result, "write", path_);
  return io_->planted(Bug::kIgnoreShortWrite) ? asked : done;
}

void File::allocate(std::uint64_t size, Where where) {
  io_->scheduler().before(path_);
  checked(io_->fs_->fallocate(fd_, 0, size, where), "fallocate", path_);
}

void File::fsync(Where where) {
  io_->scheduler().before(path_);
  sync(&sim::Fs::fsync, "fsync", where);
}

void File::fdatasync(Where where) {
  io_->scheduler().before(path_);
  sync(&sim::Fs::fdatasync, "fdatasync", where);
}

void File::sync(Result (sim::Fs::*call)(int, Where), std::string_view name, Where where) {
  Result result = (io_->fs_->*call)(fd_, where);
  if (result < 0 && io_->planted(Bug::kRetryFailedSync)) result = (io_->fs_->*call)(fd_, where);
  checked(result, name, path_);
}

File Io::open(std::string_view path, int flags, Where where) {
  std::optional<File> file = try_open(path, flags, where);
  if (!file) checked(-ENOENT, "open", path);
  return *std::move(file);
}

std::optional<File> Io::try_open(std::string_view path, int flags, Where where) {
  scheduler_->before(path);
  const Result fd = fs_->open(path, flags, where);
  if (fd == -ENOENT) return std::nullopt;
  if ((flags & O_CREAT) != 0) note_change(path);
  return File(*this, static_cast<int>(checked(fd, "open", path)), path);
}

bool Io::exists(std::string_view path) {
  scheduler_->before(path);
  const Result result = fs_->access(path);
  return result != -ENOENT && checked(result, "access", path) == 0;
}

std::vector<std::string> Io::list(std::string_view directory) {
  scheduler_->before(directory);
  std::vector<std::string> names;
  checked(fs_->list(directory, names), "listing", directory);
  return names;
}

void Io::mkdir(std::string_view path, Where where) {
  scheduler_->before(path);
  checked(fs_->mkdir(path, where), "mkdir", path);
}

void Io::rename(std::string_view from, std::string_view to, Where where) {
  scheduler_->note_use(from);
  scheduler_->note_use(to);
  if (scheduler_->active()) {
    scheduler_->before_affecting(std::array{std::string(from), std::string(to)});
  }
  checked(fs_->rename(from, to, where), "rename", from);
  note_change(from);
  note_change(to);
}

void Io::link(std::string_view from, std::string_view to, Where where) {
  scheduler_->note_use(from);
  scheduler_->before(to);
  checked(fs_->link(from, to, where), "link", from);
  note_change(to);
}

void Io::unlink(std::string_view path, Where where) {
  scheduler_->before(path);
  checked(fs_->unlink(path, where), "unlink", path);
  note_change(path);
}

void Io::discard(std::string_view path, Where where) {
  fs_->unlink(path, where);
}

void Io::fsync(std::string_view file, Where where) {
  // Nothing that the other actor could do between these two calls would notice the first.
  open(file, O_RDONLY, where).sync(&sim::Fs::fsync, "fsync", where);
}

void Io::fsync_directory(std::string_view directory, Where where) {
  const auto inside = [&](const std::string& path) { return path.starts_with(directory); };
  std::vector<std::string> names;
  std::ranges::copy_if(unsynced_names_, std::back_inserter(names), inside);
  scheduler_->before_affecting(names);
  const Result fd = checked(fs_->open(directory, O_RDONLY, where), "open", directory);
  File(*this, static_cast<int>(fd), directory).sync(&sim::Fs::fsync, "fsync", where);
  std::erase_if(unsynced_names_, inside);
}

void Io::note_change(std::string_view path) {
  if (scheduler_->active()) unsynced_names_.emplace_back(path);
}

}  // namespace walcrash::wal
