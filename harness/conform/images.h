// The disk images that a power failure could leave, from the log of a disk.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "walcrash/conform/logged_disk.h"
#include "walcrash/litmus/random.h"

namespace walcrash::conform {

// All that was written before a flush, and some of the blocks written before the next.
struct Image {
  std::size_t prefix = 0;          // so many records of the log
  std::vector<std::size_t> extra;  // and those at these positions
  // It is possible from the moment of its last write to that of the flush that would add to it.
  std::size_t first = 0;
  std::size_t last = 0;

  bool operator==(const Image&) const = default;
};

// The image at each flush and a sample of those between. The records before `begin` are on disk,
// at moment 0; the log ends at `last_moment`.
std::vector<Image> crash_images(std::span<const LoggedDisk::Record> log, std::size_t begin,
                                std::size_t last_moment, litmus::Random& random);

}  // namespace walcrash::conform
