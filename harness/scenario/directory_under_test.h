// Only the workload may change the directory under test, so our own files must lie elsewhere.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace walcrash::scenario {

// Throws an Error that names `what` if `path`, which need not exist, lies under a directory.
void require_outside(std::span<const std::string> directories, const std::string& path,
                     std::string_view what);

// Throws Error unless the directories exist, and scratch files can be made outside them.
void require_testable(std::span<const std::string> directories);

}  // namespace walcrash::scenario
