// Which model describes a real directory.
#pragma once

#include <string>

namespace walcrash::wal {

struct Mount {
  std::string type;     // as in "ext4"; "unknown" if it cannot be told
  std::string options;  // separated by commas or line ends
};

Mount mount_of(const std::string& directory);

// The name of a built-in model: `linux` for a filesystem that has none of its own.
std::string model_for(const Mount& mount);

}  // namespace walcrash::wal
