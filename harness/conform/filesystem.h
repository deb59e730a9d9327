// The real filesystems that can be crashed, and how each is made and mounted.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace walcrash::conform {

struct Filesystem {
  std::string name;               // also that of its model
  std::string type;               // the kernel's name for it
  std::vector<std::string> mkfs;  // the device follows
  std::string option;             // for mounting; may be empty
};

std::vector<Filesystem> filesystems();
Filesystem filesystem_named(std::string_view name);

}  // namespace walcrash::conform
