#include "walcrash/check/reads/live_directory.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"

namespace walcrash::check {
namespace {

std::string variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

}  // namespace

LiveDirectory::LiveDirectory(std::string path, const std::vector<std::string>& annexes)
    : path_(std::move(path)), handle_(tracer::Handle::open(AT_FDCWD, path_, true)) {
  if (handle_) id_ = handle_.id();
  for (const std::string& annex : annexes) {
    if (auto handle = tracer::Handle::open(AT_FDCWD, annex, true))
      annexes_.push_back(std::move(handle));
  }
}

bool LiveDirectory::is_annex(const struct stat& status) const {
  return std::ranges::count(annexes_, tracer::FileId::of(status), &tracer::Handle::id) > 0;
}

bool LiveDirectory::would_hold(const std::string& path) const {
  return !id_ && path_.starts_with('/') && path.starts_with(path_ + "/") &&
         path.find("/../", path_.size()) == std::string::npos;
}

std::string LiveDirectory::scratch_parent() const {
  std::string usual = variable("TMPDIR", "/tmp");
  if (!holds(usual)) return usual;
  for (const char* other : {"/tmp", "/var/tmp", "/dev/shm"}) {
    if (::access(other, W_OK) == 0 && !holds(other)) return other;
  }
  fail("there is no room for crash states outside {}; set TMPDIR", path_);
}

std::vector<std::string> LiveDirectory::diversions() const {
  std::vector<std::string> settings;
  if (holds(variable("TMPDIR", "/tmp"))) settings.push_back("TMPDIR=" + scratch_parent());
  // Shells look at it when they start.
  if (holds(variable("OLDPWD", "/"))) settings.emplace_back("OLDPWD=/");
  return settings;
}

bool LiveDirectory::holds(const std::string& path) const {
  boost::system::error_code error;
  for (auto above = boost::filesystem::canonical(path, error); !above.empty();
       above = above.parent_path()) {
    struct stat status{};
    if (::stat(above.c_str(), &status) == 0 && is(status)) return true;
  }
  return false;
}

}  // namespace walcrash::check
