#include "walcrash/wal/verify/programs.h"

#include <sys/stat.h>

#include <cstdlib>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/text.h"
#include "walcrash/sim/disk_fs.h"
#include "walcrash/wal/log/io.h"
#include "walcrash/wal/verify/checkers.h"

namespace walcrash::wal {
namespace {

// What `walcrash run` tells a checker. Without it, nothing was promised.
class EnvironmentPromises final : public explore::Promises {
 public:
  EnvironmentPromises() {
    const char* path = std::getenv("WALCRASH_MARKS");
    if (path == nullptr || *path == '\0') return;
    const std::string text = read_file(path);
    for (const std::string_view line : lines_of(text)) marks_.emplace_back(line);
  }

  std::span<const std::string> marks() override { return marks_; }
  bool exited() override {
    const char* value = std::getenv("WALCRASH_EXITED");
    return value != nullptr && std::string_view(value) == "1";
  }

 private:
  std::vector<std::string> marks_;
};

}  // namespace

void init_directory(const std::string& directory, const Request& request) {
  if (::mkdir(directory.c_str(), 0777) != 0 && errno != EEXIST) {
    fail_errno("cannot make {}", directory);
  }
  const std::unique_ptr<sim::Fs> fs = sim::disk_fs(directory);
  std::vector<std::string> names;
  fs->list(".", names);
  std::erase(names, "lost+found");
  if (!names.empty()) fail("{} is not empty; give a new or an empty directory", directory);
  initialise(*fs, request.strategy);
}

void write_directory(const std::string& directory, const Request& request) {
  const std::unique_ptr<sim::Fs> fs = sim::disk_fs(directory);
  if (fs->access(kControlFile) == -ENOENT) {
    fail("{} holds no log; make one with `walcrash wal init`", directory);
  }
  Scheduler scheduler(request.schedule
                          ? *request.schedule
                          : Runner(request.strategy, request.workload).racing_schedule());
  try {
    write(*fs, request.strategy, request.workload, scheduler);
  } catch (const Failure& failure) {
    fail("the log in {} stopped {}: {}", directory, failure.phase, failure.what());
  }
}

std::optional<std::string> check_directory(const std::string& directory, const Request& request) {
  const std::unique_ptr<sim::Fs> fs = sim::disk_fs(directory);
  EnvironmentPromises promises;
  for (const explore::InProcessCheck& check : checks(request.strategy, request.workload)) {
    if (const explore::Complaint complaint = check.run(*fs, promises)) {
      return fmt::format("{}: {}", split(check.name, ':').front(), *complaint);
    }
  }
  return std::nullopt;
}

}  // namespace walcrash::wal
