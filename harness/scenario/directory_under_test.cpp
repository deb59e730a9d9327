#include "walcrash/scenario/directory_under_test.h"

#include <sys/stat.h>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/scratch.h"

namespace walcrash::scenario {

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

  require_outside(directory, temporary_directory(), "TMPDIR");
  scratch_file();
}

}  // namespace walcrash::scenario
