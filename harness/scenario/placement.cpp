#include "walcrash/scenario/placement.h"

#include <sys/stat.h>

#include <cstdlib>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/scratch.h"

namespace walcrash::scenario {

namespace fs = boost::filesystem;

bool lies_under(const std::string& directory, const std::string& path) {
  boost::system::error_code error;
  for (fs::path above = fs::weakly_canonical(fs::absolute(path), error); !above.empty();
       above = above.parent_path()) {
    if (fs::equivalent(above, directory, error)) return true;
  }
  return false;
}

void require_outside(const std::string& directory, const std::string& path, std::string_view what) {
  if (lies_under(directory, path)) {
    fail(
        "{} {} lies under the directory under test, which only the workload may change; "
        "choose a place outside {}",
        what, path, directory);
  }
}

void require_testable(const std::string& directory) {
  struct stat status{};
  if (::stat(directory.c_str(), &status) != 0) {
    fail_errno("cannot use {} as the directory under test", directory);
  }
  if (!S_ISDIR(status.st_mode)) fail("{} is not a directory, so it cannot be tested", directory);

  const char* scratch = std::getenv("TMPDIR");
  require_outside(directory, scratch != nullptr && *scratch != '\0' ? scratch : "/tmp", "TMPDIR");
  scratch_file();
}

}  // namespace walcrash::scenario
