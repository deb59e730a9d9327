// The checks that look at segment files without running recovery.
#pragma once

#include <cstdint>
#include <vector>

#include "walcrash/explore/in_process.h"
#include "walcrash/wal/log/strategy.h"

namespace walcrash::wal {

// For a log that the writer takes no further than `last_segment`.
std::vector<explore::InProcessCheck> file_checks(const Strategy& strategy,
                                                 std::uint64_t last_segment);

}  // namespace walcrash::wal
