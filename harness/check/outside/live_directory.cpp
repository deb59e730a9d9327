#include "walcrash/check/outside/live_directory.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include <boost/filesystem/path.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"

namespace walcrash::check {

LiveDirectory::LiveDirectory(std::string path, const std::vector<std::string>& changed_outside)
    : path_(std::move(path)), handle_(tracer::Handle::open(AT_FDCWD, path_, true)) {
  if (handle_) id_ = handle_.id();
  struct stat status{};
  for (boost::filesystem::path above = path_; !above.empty(); above = above.parent_path()) {
    if (::stat(above.c_str(), &status) == 0) above_.insert(tracer::FileId::of(status));
  }
  for (const boost::filesystem::path changed : changed_outside) {
    // If it has been removed since, its directory stands for it.
    if (::stat(changed.c_str(), &status) == 0 ||
        ::stat(changed.parent_path().c_str(), &status) == 0) {
      changed_.insert(tracer::FileId::of(status));
    }
  }
}

bool LiveDirectory::would_hold(const std::string& path) const {
  return !id_ && path_.starts_with('/') && path.starts_with(path_ + "/") &&
         path.find("/../", path_.size()) == std::string::npos;
}

std::string LiveDirectory::scratch_parent() const {
  std::string usual = temporary_directory();
  if (!lies_under(path_, usual)) return usual;
  for (const char* other : {"/tmp", "/var/tmp", "/dev/shm"}) {
    if (::access(other, W_OK) == 0 && !lies_under(path_, other)) return other;
  }
  fail("there is no room for crash states outside {}; set TMPDIR", path_);
}

std::vector<std::string> LiveDirectory::diversions() const {
  std::vector<std::string> settings;
  if (lies_under(path_, temporary_directory())) settings.push_back("TMPDIR=" + scratch_parent());
  // Shells look at it when they start.
  const char* previous = std::getenv("OLDPWD");
  if (previous != nullptr && lies_under(path_, previous)) settings.emplace_back("OLDPWD=/");
  return settings;
}

}  // namespace walcrash::check
