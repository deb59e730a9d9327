#include "walcrash/sim/disk_fs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "walcrash/base/file.h"
#include "walcrash/base/paths.h"

namespace walcrash::sim {
namespace {

Fs::Result answer(Fs::Result result) {
  return result < 0 ? -errno : result;
}

class DiskFs final : public Fs {
 public:
  explicit DiskFs(const std::string& directory)
      : root_(open_file(directory, O_RDONLY | O_DIRECTORY)) {}

  Result open(std::string_view path, int flags, Where /*where*/) override {
    return answer(::openat(root_.get(), std::string(path).c_str(), flags | O_CLOEXEC, 0644));
  }
  Result close(int fd) override { return answer(::close(fd)); }

  Result pread(int fd, std::span<char> out, std::uint64_t offset) override {
    return answer(::pread(fd, out.data(), out.size(), static_cast<off_t>(offset)));
  }
  Result pwrite(int fd, std::string_view data, std::uint64_t offset, Where /*where*/) override {
    return answer(::pwrite(fd, data.data(), data.size(), static_cast<off_t>(offset)));
  }
  Result pwritev(int fd, std::span<const std::string_view> pieces, std::uint64_t offset,
                 Where /*where*/) override {
    std::vector<iovec> vectors;
    for (const std::string_view piece : pieces) {
      vectors.push_back({const_cast<char*>(piece.data()), piece.size()});
    }
    return answer(::pwritev(fd, vectors.data(), static_cast<int>(vectors.size()),
                            static_cast<off_t>(offset)));
  }
  Result fallocate(int fd, std::uint64_t offset, std::uint64_t length, Where /*where*/) override {
    return answer(::fallocate(fd, 0, static_cast<off_t>(offset), static_cast<off_t>(length)));
  }
  Result ftruncate(int fd, std::uint64_t size, Where /*where*/) override {
    return answer(::ftruncate(fd, static_cast<off_t>(size)));
  }
  Result fsync(int fd, Where /*where*/) override { return answer(::fsync(fd)); }
  Result fdatasync(int fd, Where /*where*/) override { return answer(::fdatasync(fd)); }

  Result mkdir(std::string_view path, Where /*where*/) override {
    return answer(::mkdirat(root_.get(), std::string(path).c_str(), 0755));
  }
  Result rename(std::string_view from, std::string_view to, Where /*where*/) override {
    return answer(
        ::renameat(root_.get(), std::string(from).c_str(), root_.get(), std::string(to).c_str()));
  }
  Result link(std::string_view from, std::string_view to, Where /*where*/) override {
    return answer(
        ::linkat(root_.get(), std::string(from).c_str(), root_.get(), std::string(to).c_str(), 0));
  }
  Result unlink(std::string_view path, Where /*where*/) override {
    return answer(::unlinkat(root_.get(), std::string(path).c_str(), 0));
  }

  Result access(std::string_view path) override {
    return answer(::faccessat(root_.get(), std::string(path).c_str(), F_OK, 0));
  }
  Result size(std::string_view path) override { return stat_field(path, &stat::st_size); }
  Result link_count(std::string_view path) override { return stat_field(path, &stat::st_nlink); }

  Result list(std::string_view path, std::vector<std::string>& names) override {
    if (const Result found = access(std::string(path) + "/"); found < 0) return found;
    names = list_directory(root_.get(), std::string(path), path);
    return 0;
  }

  void mark(std::string_view text, Where /*where*/) override {
    write_all(STDOUT_FILENO, std::string(text) + "\n", "standard output");
  }

 private:
  template <typename Field>
  Result stat_field(std::string_view path, Field stat::* field) const {
    struct stat status{};
    if (::fstatat(root_.get(), std::string(path).c_str(), &status, AT_SYMLINK_NOFOLLOW) < 0)
      return -errno;
    if (S_ISREG(status.st_mode)) return static_cast<Result>(status.*field);
    return S_ISDIR(status.st_mode) ? -EISDIR : -EINVAL;
  }

  Fd root_;
};

}  // namespace

std::unique_ptr<Fs> disk_fs(const std::string& directory) {
  return std::make_unique<DiskFs>(directory);
}

}  // namespace walcrash::sim
