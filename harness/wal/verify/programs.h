// The built-in log on a real directory: `walcrash wal init`, `write` and `check`.
#pragma once

#include "walcrash/wal/verify/verify.h"

namespace walcrash::wal {

void init_directory(const std::string& directory, const Request& request);
void write_directory(const std::string& directory, const Request& request);

// Recovers, and returns the broken promise, if there is one. The promises come from the variables
// that `walcrash run` gives a checker.
std::optional<std::string> check_directory(const std::string& directory, const Request& request);

}  // namespace walcrash::wal
