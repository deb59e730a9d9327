#include "walcrash/base/exact_copy.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/limits.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/stop.h"
#include "walcrash/base/text.h"

namespace walcrash {
namespace {

// A short path, however deep the directory lies.
std::string path_through(const Fd& directory, const std::string& name) {
  return fmt::format("/proc/self/fd/{}/{}", directory.get(), name);
}

class ExactCopier {
 public:
  ExactCopier(std::string from, std::string to, std::function<bool(const std::string&)> leave_out)
      : from_(std::move(from)), to_(std::move(to)), leave_out_(std::move(leave_out)) {}

  std::vector<std::string> run() {
    // Or new files would inherit what `to` has inherited.
    for (const char* name : {"system.posix_acl_default", "system.posix_acl_access"}) {
      ::removexattr(to_.c_str(), name);
    }
    copy({from_ + "/.", to_ + "/.", ""});
    return std::move(foreign_);
  }

 private:
  struct File {
    std::string source;
    std::string target;
    std::string path;  // from the top, with a slash in front
  };

  void require(bool done, const File& file) const {
    if (!done) fail_errno("cannot copy {}{} to {}", from_, file.path, to_);
  }

  Fd open(const std::string& path, int flags, const File& file) const {
    Fd fd(::open(path.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, 0600));
    require(static_cast<bool>(fd), file);
    return fd;
  }

  void copy(const File& file) {
    throw_if_interrupted();
    struct stat status{};
    require(::lstat(file.source.c_str(), &status) == 0, file);
    if (!S_ISDIR(status.st_mode) && status.st_nlink > 1) {
      const auto [first, is_new] = linked_.try_emplace({status.st_dev, status.st_ino}, file.path);
      if (!is_new)
        return require(::link((to_ + first->second).c_str(), file.target.c_str()) == 0, file);
    }
    if (S_ISDIR(status.st_mode)) {
      copy_directory(file);
    } else if (S_ISREG(status.st_mode)) {
      copy_data(file, status);
    } else if (S_ISLNK(status.st_mode)) {
      std::array<char, PATH_MAX + 1> text{};
      require(::readlink(file.source.c_str(), text.data(), PATH_MAX) >= 0, file);
      require(::symlink(text.data(), file.target.c_str()) == 0, file);
    } else {
      require(::mknod(file.target.c_str(), status.st_mode & S_IFMT, status.st_rdev) == 0, file);
    }
    copy_metadata(file, status);
  }

  void copy_directory(const File& file) {
    require(file.path.empty() || ::mkdir(file.target.c_str(), 0700) == 0, file);
    const Fd source = open(file.source, O_PATH | O_DIRECTORY, file);
    const Fd target = open(file.target, O_PATH | O_DIRECTORY, file);
    for (const std::string& name : list_directory(source.get(), ".", from_ + file.path)) {
      const std::string path = file.path + "/" + name;
      if (leave_out_ && leave_out_(path.substr(1))) continue;
      copy({path_through(source, name), path_through(target, name), path});
    }
  }

  void copy_data(const File& file, const struct stat& status) {
    const Fd source = open(file.source, O_RDONLY, file);
    ::fcntl(source.get(), F_SETFL, O_NOATIME);  // which only its owner and root may ask
    const Fd target = open(file.target, O_WRONLY | O_CREAT | O_EXCL, file);
    require(::ftruncate(target.get(), status.st_size) == 0, file);
    for (off_t at = 0; (at = ::lseek(source.get(), at, SEEK_DATA)) >= 0;) {
      throw_if_interrupted();
      const off_t hole = ::lseek(source.get(), at, SEEK_HOLE);
      require(hole > at, file);
      const auto offset = static_cast<std::uint64_t>(at);
      const std::span piece(buffer_.data(),
                            std::min(buffer_.size(), static_cast<std::size_t>(hole - at)));
      const std::size_t size = read_at(source.get(), offset, piece, from_ + file.path);
      write_at(target.get(), offset, {piece.data(), size}, to_ + file.path);
      at += static_cast<off_t>(piece.size());
    }
    require(errno == ENXIO, file);
  }

  // In this order: a new owner clears capabilities and set-id bits, and the mode may forbid writing
  // attributes.
  void copy_metadata(const File& file, const struct stat& status) {
    const char* target = file.target.c_str();
    if (::lchown(target, status.st_uid, status.st_gid) != 0) {
      require(errno == EPERM || errno == EINVAL, file);
      foreign_.push_back(from_ + file.path);
    }
    copy_attributes(file);
    if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) copy_synchrony(file);
    require(S_ISLNK(status.st_mode) || ::chmod(target, status.st_mode & ALLPERMS) == 0, file);
    const std::array times{status.st_atim, status.st_mtim};
    require(::utimensat(AT_FDCWD, target, times.data(), AT_SYMLINK_NOFOLLOW) == 0, file);
  }

  // Those of chattr's attributes that bear on a crash.
  void copy_synchrony(const File& file) const {
    constexpr int kCopied = FS_SYNC_FL | FS_DIRSYNC_FL;
    int wanted = 0;
    int flags = 0;
    const Fd target = open(file.target, O_RDONLY, file);
    ::ioctl(open(file.source, O_RDONLY, file).get(), FS_IOC_GETFLAGS, &wanted);
    ::ioctl(target.get(), FS_IOC_GETFLAGS, &flags);
    if (((wanted ^ flags) & kCopied) == 0) return;
    flags = (flags & ~kCopied) | (wanted & kCopied);
    require(::ioctl(target.get(), FS_IOC_SETFLAGS, &flags) == 0, file);
  }

  void copy_attributes(const File& file) {
    const ssize_t length = ::llistxattr(file.source.c_str(), buffer_.data(), XATTR_LIST_MAX);
    require(length >= 0 || errno == ENOTSUP, file);
    if (length <= 0) return;
    const std::string list(buffer_.data(), static_cast<std::size_t>(length) - 1);
    std::vector<std::string_view> names = split(list, '\0');
    // "user." before "system.", whose access list sets the mode.
    std::ranges::sort(names, std::greater());
    for (const std::string_view name : names) {
      const ssize_t size = ::lgetxattr(file.source.c_str(), std::string(name).c_str(),
                                       buffer_.data(), XATTR_SIZE_MAX);
      require(size >= 0, file);
      const int set = ::lsetxattr(file.target.c_str(), std::string(name).c_str(), buffer_.data(),
                                  static_cast<std::size_t>(size), 0);
      // A security module gives labels as it sees fit.
      if (set != 0 && (!name.starts_with("security.") || name == "security.capability")) {
        fail_errno("cannot copy the attribute {} of {}{} to {}", name, from_, file.path, to_);
      }
    }
  }

  std::string from_;
  std::string to_;
  std::function<bool(const std::string&)> leave_out_;
  std::map<std::pair<dev_t, ino_t>, std::string> linked_;  // the first path of each
  std::vector<std::string> foreign_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{256} << 10U);
};

}  // namespace

std::vector<std::string> copy_exactly(const std::string& from, const std::string& to,
                                      const std::function<bool(const std::string&)>& leave_out) {
  return ExactCopier(from, to, leave_out).run();
}

}  // namespace walcrash
