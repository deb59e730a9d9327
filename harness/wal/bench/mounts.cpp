#include "walcrash/wal/bench/mounts.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/text.h"

namespace walcrash::wal {
namespace {

std::string read_if_there(const std::string& path) {
  return ::access(path.c_str(), R_OK) == 0 ? read_file(path) : "";
}

// mountinfo leaves out the options that the superblock makes the default, and the fast commits that
// mkfs turns on.
std::string ext4_options(unsigned major, unsigned minor) {
  const std::string uevent =
      read_if_there(fmt::format("/sys/dev/block/{}:{}/uevent", major, minor));
  for (const std::string_view line : lines_of(uevent)) {
    if (!line.starts_with("DEVNAME=")) continue;
    const std::string folder = fmt::format("/proc/fs/ext4/{}", line.substr(line.find('=') + 1));
    const std::string commits = read_if_there(folder + "/fc_info");
    const bool fast = !commits.empty() && commits.find("\n0 commits") == std::string::npos;
    return read_if_there(folder + "/options") + (fast ? "fast_commit" : "");
  }
  return {};
}

}  // namespace

Mount mount_of(const std::string& directory) {
  struct statx status{};
  if (::statx(AT_FDCWD, directory.c_str(), 0, STATX_MNT_ID, &status) != 0) {
    fail_errno("cannot look at {}", directory);
  }
  const std::string mounts = read_if_there("/proc/self/mountinfo");
  for (const std::string_view line : lines_of(mounts)) {
    const std::size_t dash = line.find(" - ");
    if (!line.starts_with(fmt::format("{} ", status.stx_mnt_id)) || dash == line.npos) continue;
    const std::vector<std::string_view> fields = split(line.substr(dash + 3), ' ');
    Mount mount{std::string(fields.front()), std::string(fields.back())};
    if (mount.type == "ext4") {
      mount.options += "," + ext4_options(status.stx_dev_major, status.stx_dev_minor);
    }
    return mount;
  }
  return {.type = "unknown"};
}

std::string model_for(const Mount& mount) {
  if (mount.type == "xfs" || mount.type == "btrfs") return mount.type;
  const auto has = [&](std::string_view option) {
    return mount.options.find(option) != std::string::npos;
  };
  if (mount.type != "ext4") return "linux";
  if (has("data=journal")) return "ext4-journal";
  if (has("data=writeback")) return "ext4-writeback";
  if (has("fast_commit")) return "ext4-fast-commit";
  // Without a data mode there is no journal, or no way to tell.
  return has("data=ordered") ? "ext4" : "linux";
}

}  // namespace walcrash::wal
