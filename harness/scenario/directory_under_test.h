// Only the workload may change the directory under test, so our own files must lie elsewhere.
#pragma once

#include <string>
#include <string_view>

namespace walcrash::scenario {

// Throws an Error that names `what` if `path`, which need not exist, lies under `directory`.
void require_outside(const std::string& directory, const std::string& path, std::string_view what);

// Throws Error unless `directory` exists, and scratch files can be made outside it.
void require_testable(const std::string& directory);

}  // namespace walcrash::scenario
