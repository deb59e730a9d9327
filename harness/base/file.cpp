#include "walcrash/base/file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"

namespace walcrash {
namespace {

// Repeats `transfer(done)` until `size` bytes have moved, or it returns 0.
template <typename Transfer>
std::size_t repeat(std::size_t size, std::string_view verb, std::string_view what,
                   Transfer transfer) {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t count = transfer(done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_errno("cannot {} {}", verb, what);
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return done;
}

bool written_in_place(const std::string& path) {
  struct stat status{};
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode));
}

// Lets nobody at `file` who could not get at `old`.
void copy_access(const Fd& old, const Fd& file, const std::string& path) {
  struct stat status{};
  if (::fstat(old.get(), &status) != 0) fail_errno("cannot write {}", path);
  const bool same_group = ::fchown(file.get(), status.st_uid, status.st_gid) == 0 ||
                          ::fchown(file.get(), -1, status.st_gid) == 0;
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = ::getxattr(fmt::format("/proc/self/fd/{}", old.get()).c_str(), kAccessList,
                                  list.data(), list.size());
  ::fremovexattr(file.get(), kAccessList);  // one that the folder handed down
  const bool same_list =
      size <= 0 || ::fsetxattr(file.get(), kAccessList, list.data(), size, 0) == 0;
  // A filesystem without modes refuses this, and the file then stays private.
  ::fchmod(file.get(), status.st_mode & ACCESSPERMS & (same_group && same_list ? ~0U : ~S_IRWXG));
}

}  // namespace

Fd::~Fd() {
  if (fd_ >= 0) ::close(fd_);
}

Fd open_file(const std::string& path, int flags, unsigned mode) {
  Fd fd(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd) fail_errno("cannot open {}", path);
  return fd;
}

void write_all(int fd, std::string_view data, std::string_view what) {
  const std::size_t written = repeat(data.size(), "write", what, [&](std::size_t done) {
    return ::write(fd, data.data() + done, data.size() - done);
  });
  if (written < data.size()) fail("cannot write {}: it takes no more bytes", what);
}

void write_at(int fd, std::uint64_t offset, std::string_view data, std::string_view what) {
  const std::size_t written = repeat(data.size(), "write", what, [&](std::size_t done) {
    return ::pwrite(fd, data.data() + done, data.size() - done, static_cast<off_t>(offset + done));
  });
  if (written < data.size()) fail("cannot write {}: it takes no more bytes", what);
}

std::size_t read_at(int fd, std::uint64_t offset, std::span<char> out, std::string_view what) {
  return repeat(out.size(), "read", what, [&](std::size_t done) {
    return ::pread(fd, out.data() + done, out.size() - done, static_cast<off_t>(offset + done));
  });
}

std::string read_tail(int fd, std::size_t most, std::string_view what) {
  struct stat status{};
  if (::fstat(fd, &status) != 0) fail_errno("cannot read {}", what);
  const auto size = static_cast<std::uint64_t>(status.st_size);
  std::string tail(size < most ? size : most, '\0');
  tail.resize(read_at(fd, size - tail.size(), tail, what));
  return tail;
}

std::string read_file(const std::string& path, std::size_t limit) {
  const Fd fd = open_file(path, O_RDONLY);
  std::string content;
  std::array<char, 16384> buffer{};
  while (true) {
    const std::size_t count = repeat(buffer.size(), "read", path, [&](std::size_t done) {
      return ::read(fd.get(), buffer.data() + done, buffer.size() - done);
    });
    content.append(buffer.data(), count);
    if (content.size() > limit) fail("{} is larger than the limit of {} bytes", path, limit);
    if (count < buffer.size()) return content;
  }
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) fail("an output file needs a name");
  if (written_in_place(path_)) {
    fd_ = Fd(::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!fd_) fail_errno("cannot write {}", path_);
    return;
  }
  // Resolving links first replaces the file that a link points at, not the link.
  boost::system::error_code error;
  const auto real = boost::filesystem::weakly_canonical(boost::filesystem::absolute(path_), error);
  if (error) fail("cannot write {}: {}", path_, error.message());
  const bool exists = ::access(real.c_str(), F_OK) == 0;
  if (::access((real.parent_path() / ".").c_str(), W_OK | X_OK) != 0 ||
      (exists && ::access(real.c_str(), W_OK) != 0)) {
    fail_errno("cannot write {}", path_);
  }
  path_ = real.string();
  replaced_ = Fd(::open(real.c_str(), O_PATH | O_CLOEXEC));
}

void OutputFile::remove_replaced() {
  if (replaced_ && ::unlink(path_.c_str()) != 0 && errno != ENOENT)
    fail_errno("cannot remove {}", path_);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view data) {
  if (!fd_) {
    const auto name = boost::filesystem::path(path_).parent_path() /
                      boost::filesystem::unique_path(".walcrash-%%%%%%%%%%%%");
    fd_ = Fd(::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    replaced_ ? 0600 : new_mode_));
    if (!fd_) fail_errno("cannot write {}", path_);
    temporary_ = name.string();
    if (replaced_) copy_access(replaced_, fd_, path_);
  }
  write_all(fd_.get(), data, path_);
}

void OutputFile::commit() {
  write({});
  if (temporary_.empty()) return;
  if (::rename(temporary_.c_str(), path_.c_str()) != 0) fail_errno("cannot write {}", path_);
  temporary_.clear();
}

void write_file(const std::string& path, std::string_view content) {
  OutputFile file(path);
  file.write(content);
  file.commit();
}

}  // namespace walcrash
