#include "walcrash/conform/filesystem.h"

#include "walcrash/base/text.h"

namespace walcrash::conform {

std::vector<Filesystem> filesystems() {
  // Nothing is discarded, so that stale bytes show, and nothing is left to be initialised later.
  const auto mkfs_ext4 = [](const std::string& features) {
    const std::string extended = "nodiscard,lazy_itable_init=0,lazy_journal_init=0";
    return std::vector<std::string>{"mkfs.ext4", "-qF", "-b4096", "-E", extended, "-O", features};
  };
  return {
      {"ext4", "ext4", mkfs_ext4("^fast_commit"), "data=ordered"},
      {"ext4-journal", "ext4", mkfs_ext4("^fast_commit"), "data=journal"},
      {"ext4-writeback", "ext4", mkfs_ext4("^fast_commit"), "data=writeback"},
      {"ext4-fast-commit", "ext4", mkfs_ext4("fast_commit"), "data=ordered"},
      {"xfs", "xfs", {"mkfs.xfs", "-q", "-f", "-K"}, ""},
      {"btrfs", "btrfs", {"mkfs.btrfs", "-q", "-f", "-K"}, "nodiscard"},
  };
}

Filesystem filesystem_named(std::string_view name) {
  const std::vector<Filesystem> all = filesystems();
  return all[choose("filesystem", name, all, &Filesystem::name)];
}

}  // namespace walcrash::conform
