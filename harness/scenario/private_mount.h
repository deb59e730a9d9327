#pragma once

#include <string>

namespace walcrash::scenario {

// From now on this process and those that it starts, and no others, see `copy` at the path of
// `directory`. They keep their ids, their privileges and the path of their current directory.
// Requires a process with one thread, and a `directory` that is absolute and free of links. Throws
// Error if the system forbids it.
void mount_privately(const std::string& copy, const std::string& directory);

}  // namespace walcrash::scenario
