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

// Works through descriptors, so that the length of the whole path does not matter.
bool remove_at(int parent, const char* name) {
  if (::unlinkat(parent, name, 0) == 0 || errno == ENOENT) return true;
  if (errno != EISDIR) return false;
  if (::unlinkat(parent, name, AT_REMOVEDIR) == 0) return true;
  if (errno == EBUSY) return false;  // a mount point: what lies below it is not ours
  ::fchmodat(parent, name, 0700, 0);
  const Fd directory(::openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  try {
    for (const std::string& child : list_directory(directory.get(), ".", name)) {
      remove_at(directory.get(), child.c_str());
    }
  } catch (const Error&) {
    return false;
  }
  return ::unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

}  // namespace

bool remove_tree(const std::string& path) {
  return remove_at(AT_FDCWD, path.c_str());
}

Fd scratch_file() {
  std::string name = scratch_pattern("data", {});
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
