// Finds the symlinks that lead into a directory under test by way of the world outside: by an
// absolute path, or through any chain of other links. In a crash state they must lead into that
// state, on whichever machine it is checked.
#pragma once

#include <ctime>

#include "walcrash/trace/builder.h"

namespace walcrash::record {

// After the run, sets Inode::leads_to and Recording::stand_ins. A way that may have been another
// one at some time `since` is left as it is, so a checker that takes it is an error.
void note_inward_links(trace::Builder& builder, timespec since);

}  // namespace walcrash::record
