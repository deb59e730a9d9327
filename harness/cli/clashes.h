#pragma once

#include "walcrash/cli/verb.h"

namespace walcrash::cli {

// Throws Error if a file that the parsed verb writes is also read, or is written twice.
void refuse_clashes(const Verb& verb);

}  // namespace walcrash::cli
