// Hides from a checker what the filesystem remembers of earlier states, or knows of bytes that the
// checker has not read. Either would make its answer vary with no read to account for it.
#pragma once

#include <sys/stat.h>

#include "walcrash/check/reads/stopped_call.h"

namespace walcrash::check {

// For a call of the stat family on a file of the state whose real status is `status`: a directory
// has one block, and a file of up to 64 MiB has as many as its size needs.
void normalize_status(StoppedCall& call, const struct stat& status);

// For getdents64 on a directory of the state: the order depends on the names alone.
void normalize_listing(StoppedCall& call);

}  // namespace walcrash::check
