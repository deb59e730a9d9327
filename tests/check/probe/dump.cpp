#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <vector>

#include <fmt/format.h>

#include "probe.h"

namespace walcrash::probe {
namespace {

void dump_file(const std::string& path) {
  const int fd = ::open(path.c_str(), O_RDONLY);
  for (off_t data = 0; (data = ::lseek(fd, data, SEEK_DATA)) >= 0;) {
    const off_t hole = ::lseek(fd, data, SEEK_HOLE);
    std::string bytes(hole - data, '\0');
    fmt::print("data at {}: ", data);
    show(::pread(fd, bytes.data(), bytes.size(), data), bytes);
    data = hole;
  }
  ::close(fd);
}

void dump(const std::string& path, std::map<ino_t, std::string>& first_names) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return;
  std::array<char, 256> text{};
  fmt::print("{} = {}: mode {:o} owner {}:{} links {} size {} blocks {} time {}.{} xattrs {}\n",
             path, first_names.emplace(status.st_ino, path).first->second, status.st_mode,
             status.st_uid, status.st_gid, status.st_nlink, status.st_size, status.st_blocks,
             status.st_mtim.tv_sec, status.st_mtim.tv_nsec, ::llistxattr(path.c_str(), nullptr, 0));
  if (S_ISLNK(status.st_mode)) {
    show(::readlink(path.c_str(), text.data(), text.size()), {text.data(), text.size()});
    return;
  }
  if (::access(path.c_str(), S_ISDIR(status.st_mode) ? R_OK | X_OK : R_OK) != 0) return;
  if (S_ISREG(status.st_mode)) dump_file(path);
  if (!S_ISDIR(status.st_mode)) return;
  DIR* stream = ::opendir(path.c_str());
  while (const dirent* entry = ::readdir(stream)) {
    const std::string name = entry->d_name;
    if (name != "." && name != "..") dump(path + "/" + name, first_names);
  }
  ::closedir(stream);
}

}  // namespace

void dump(const std::string& path) {
  std::map<ino_t, std::string> first_names;
  dump(path, first_names);
}

}  // namespace walcrash::probe
