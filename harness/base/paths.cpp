#include "walcrash/base/paths.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <span>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"

namespace walcrash {

bool path_starts_with(std::string_view path, std::string_view top) {
  return path.starts_with(top) &&
         (top == "/" || path.size() == top.size() || path[top.size()] == '/');
}

bool lies_under(const std::string& directory, const std::string& path) {
  namespace fs = boost::filesystem;
  boost::system::error_code error;
  for (fs::path above = fs::weakly_canonical(fs::absolute(path), error); !above.empty();
       above = above.parent_path()) {
    if (fs::equivalent(above, directory, error)) return true;
  }
  return false;
}

std::vector<std::string> list_directory(int at, const std::string& path, std::string_view what) {
  dirent** entries = nullptr;
  const int count = ::scandirat(at, path.c_str(), &entries, nullptr, nullptr);
  if (count < 0) fail_errno("cannot list {}", what);
  std::vector<std::string> names;
  for (dirent* entry : std::span(entries, static_cast<std::size_t>(count))) {
    const std::string_view name = static_cast<const char*>(entry->d_name);
    if (name != "." && name != "..") names.emplace_back(name);
    std::free(entry);
  }
  std::free(static_cast<void*>(entries));
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> list_directory(const std::string& path) {
  return list_directory(AT_FDCWD, path, path);
}

std::string temporary_directory() {
  const char* variable = std::getenv("TMPDIR");
  return variable != nullptr && *variable != '\0' ? variable : "/tmp";
}

}  // namespace walcrash
