#include "walcrash/scenario/directory_under_test.h"

#include <sys/stat.h>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/scratch.h"

namespace walcrash::scenario {

void require_outside(std::span<const std::string> directories, const std::string& path,
                     std::string_view what) {
  for (const std::string& directory : directories) {
    if (!lies_under(directory, path)) continue;
    fail(
        "{} {} lies under the directory under test, which only the workload may change; "
        "choose a place outside {}",
        what, path, directory);
  }
}

void require_testable(std::span<const std::string> directories) {
  for (const std::string& directory : directories) {
    struct stat status{};
    if (::stat(directory.c_str(), &status) != 0) {
      fail_errno("cannot use {} as the directory under test", directory);
    }
    if (!S_ISDIR(status.st_mode)) fail("{} is not a directory, so it cannot be tested", directory);
  }
  require_outside(directories, temporary_directory(), "TMPDIR");
  scratch_file();
}

}  // namespace walcrash::scenario
