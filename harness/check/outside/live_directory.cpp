#include "walcrash/check/outside/live_directory.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include <boost/filesystem/path.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"

namespace walcrash::check {

LiveDirectory::LiveDirectory(const trace::Recording& recording)
    : written_(recording.written_outside.begin(), recording.written_outside.end()) {
  struct stat status{};
  for (const std::string& path : recording.directories()) {
    tops_.push_back({path, tracer::Handle::open(AT_FDCWD, path, true)});
    for (boost::filesystem::path above = path; !above.empty(); above = above.parent_path()) {
      if (::stat(above.c_str(), &status) == 0) above_.insert(tracer::FileId::of(status));
    }
  }
  for (const std::string& path : written_) {
    if (::lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 1) {
      written_links_.insert(tracer::FileId::of(status));
    }
  }
  for (const boost::filesystem::path changed : recording.changed_outside) {
    // If it has been removed since, its directory stands for it.
    if (::stat(changed.c_str(), &status) == 0 ||
        ::stat(changed.parent_path().c_str(), &status) == 0) {
      changed_.insert(tracer::FileId::of(status));
    }
  }
}

const std::string* LiveDirectory::find(const struct stat& status) const {
  for (const auto& [path, handle] : tops_) {
    if (handle && handle.id() == tracer::FileId::of(status)) return &path;
  }
  return nullptr;
}

const std::string* LiveDirectory::above(const std::string& path) const {
  for (const Top& top : tops_) {
    if (top.path.starts_with('/') && path.size() > top.path.size() &&
        path_starts_with(path, top.path)) {
      return &top.path;
    }
  }
  return nullptr;
}

const std::string* LiveDirectory::would_hold(const std::string& path) const {
  const std::string* top = above(path);
  if (top == nullptr || path.find("/../", top->size()) != std::string::npos) return nullptr;
  return std::ranges::find(tops_, *top, &Top::path)->handle ? nullptr : top;
}

bool LiveDirectory::holds(const std::string& path) const {
  return std::ranges::any_of(tops_, [&](const Top& top) { return lies_under(top.path, path); });
}

std::string LiveDirectory::scratch_parent() const {
  std::string usual = temporary_directory();
  if (!holds(usual)) return usual;
  for (const char* other : {"/tmp", "/var/tmp", "/dev/shm"}) {
    if (::access(other, W_OK) == 0 && !holds(other)) return other;
  }
  fail("there is no room for crash states outside {}; set TMPDIR", tops_.front().path);
}

std::vector<std::string> LiveDirectory::diversions() const {
  std::vector<std::string> settings;
  if (holds(temporary_directory())) settings.push_back("TMPDIR=" + scratch_parent());
  // Shells look at it when they start.
  const char* previous = std::getenv("OLDPWD");
  if (previous != nullptr && holds(previous)) settings.emplace_back("OLDPWD=/");
  return settings;
}

}  // namespace walcrash::check
