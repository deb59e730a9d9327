// The built-in checkers: segments, renames and two-phase.
#pragma once

#include <vector>

#include "walcrash/explore/in_process.h"
#include "walcrash/wal/log/strategy.h"
#include "walcrash/wal/log/workload.h"

namespace walcrash::wal {

// Each name begins with its checker's. Sizes and renames are checked file by file, so that k
// renames in flight make 2k classes and not 2^k. The checks that run recovery, and so change the
// directory, come last. None depends on the schedule or the faults.
std::vector<explore::InProcessCheck> checks(const Strategy& strategy, const Workload& workload);

}  // namespace walcrash::wal
