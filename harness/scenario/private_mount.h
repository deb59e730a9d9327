#pragma once

#include <span>
#include <string>

namespace walcrash::scenario {

struct Cover {
  std::string copy;
  std::string directory;  // absolute, and free of links
};

// From now on this process and those that it starts, and no others, see each copy at the path of
// its directory. They keep their ids, their privileges and the path of their current directory.
// Requires a process with one thread. Throws Error if the system forbids it.
void mount_privately(std::span<const Cover> covers);

}  // namespace walcrash::scenario
