#include "walcrash/base/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"

namespace walcrash {
namespace {

std::string scratch_pattern(std::string_view purpose, std::string parent) {
  if (parent.empty()) parent = temporary_directory();
  boost::system::error_code error;
  const auto real = boost::filesystem::canonical(parent, error);
  if (error) fail("cannot use {} for scratch files: {}; set TMPDIR", parent, error.message());
  return (real / fmt::format("walcrash-{}-XXXXXX", purpose)).string();
}

// False if `name` is a directory with something in it. Whatever else stays shows when its parent
// cannot be removed; so does a mount point, below which nothing is ours.
bool remove_entry(int parent, const std::string& name) {
  return ::unlinkat(parent, name.c_str(), 0) == 0 || errno != EISDIR ||
         ::unlinkat(parent, name.c_str(), AT_REMOVEDIR) == 0 || errno == EBUSY;
}

Fd open_directory(int parent, const std::string& name) {
  Fd directory(::openat(parent, name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!directory) fail_errno("cannot open {}", name);
  return directory;
}

// Holds one descriptor at a time, so that neither the length of a path nor the limit on descriptors
// bounds the depth of a tree.
void remove_directory(const std::string& path) {
  struct Level {
    std::string name;
    std::vector<std::string> left;
    struct stat status{};
  };
  std::vector<Level> levels;
  Fd here;
  const auto enter = [&](int parent, const std::string& name) {
    ::fchmodat(parent, name.c_str(), S_IRWXU, 0);
    here = open_directory(parent, name);
    levels.push_back({name, list_directory(here.get(), ".", name)});
    ::fstat(here.get(), &levels.back().status);
  };
  enter(AT_FDCWD, path);
  while (levels.size() > 1 || !levels.back().left.empty()) {
    if (std::vector<std::string>& left = levels.back().left; !left.empty()) {
      const std::string name = std::move(left.back());
      left.pop_back();
      if (!remove_entry(here.get(), name)) enter(here.get(), name);
      continue;
    }
    here = open_directory(here.get(), "..");
    struct stat parent{};
    ::fstat(here.get(), &parent);
    const struct stat& expected = levels.end()[-2].status;
    if (parent.st_dev != expected.st_dev || parent.st_ino != expected.st_ino) {
      fail("{} was moved while it was removed", path);
    }
    remove_entry(here.get(), levels.back().name);
    levels.pop_back();
  }
  ::rmdir(path.c_str());
}

}  // namespace

bool remove_tree(const std::string& path) {
  try {
    if (!remove_entry(AT_FDCWD, path)) remove_directory(path);
  } catch (const Error&) {
    return false;
  }
  struct stat status{};
  return ::lstat(path.c_str(), &status) != 0 && errno == ENOENT;
}

Fd scratch_file(const std::string& parent) {
  std::string name = scratch_pattern("data", parent);
  Fd fd(::mkostemp(name.data(), O_CLOEXEC));
  if (!fd) fail_errno("cannot make the scratch file {}", name);
  ::unlink(name.c_str());
  return fd;
}

ScratchDir::ScratchDir(std::string_view purpose, const std::string& parent)
    : path_(scratch_pattern(purpose, parent)) {
  if (::mkdtemp(path_.data()) == nullptr) fail_errno("cannot make the scratch folder {}", path_);
}

}  // namespace walcrash
