#pragma once

#include <optional>

#include "walcrash/cli/verb.h"

namespace walcrash::cli {

// Why the file of `output` cannot be written, if another option of the parsed verb names it too.
std::optional<std::string> clash_of(const Verb& verb, const CLI::Option* output);

// Throws Error if a file that the parsed verb writes is also read, or is written twice.
void refuse_clashes(const Verb& verb);

}  // namespace walcrash::cli
