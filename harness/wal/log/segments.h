// How segment files come to be, and what becomes of them.
#pragma once

#include <cstdint>

#include "walcrash/wal/log/io.h"

namespace walcrash::wal {

// Gives an empty file `size` bytes, in the way that `init` names.
void fill(File& file, Init init, std::uint64_t size);

// Opens a segment for the writer, behind the strategy's fence. One that is not there is created
// under a temporary name, which a failure removes again.
File open_segment(Io& io, std::uint64_t segment);

// A recycled file moves this many numbers ahead: past the current segment and its own batch.
std::uint64_t recycling_distance(const Strategy& strategy);

// Recycles the segments from `first` up to `end`. One whose new name is in use or past is removed.
void recycle(Io& io, std::uint64_t first, std::uint64_t end);

}  // namespace walcrash::wal
