// Only the workload may change the directory under test, so our own files must lie elsewhere.
#pragma once

#include <string>
#include <string_view>

namespace walcrash::scenario {

// Whether `path`, which need not exist, is `directory` or lies under it, by whatever links.
bool lies_under(const std::string& directory, const std::string& path);

// Throws an Error that names `what` if it does.
void require_outside(const std::string& directory, const std::string& path, std::string_view what);

// Throws Error unless `directory` exists, and scratch files can be made outside it.
void require_testable(const std::string& directory);

}  // namespace walcrash::scenario
