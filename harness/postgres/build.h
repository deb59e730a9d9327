// Finding a build of PostgreSQL.
#pragma once

#include <optional>
#include <string>

namespace walcrash::postgres {

// The absolute path of a bin folder with all that the scenarios run. `asked` may also be the prefix
// above one. Without it: that of the first postgres on PATH, or else the newest that is installed.
std::string find_build(const std::string& asked);

// Throws an Error that says what to do if `user`, whom root has become, cannot run it.
void require_runnable(const std::string& bin, const std::optional<std::string>& user);

}  // namespace walcrash::postgres
