// Short workloads whose calls meet on the same files and directories, and which end in a sync.
#pragma once

#include <cstdint>

#include "walcrash/litmus/case.h"

namespace walcrash::litmus {

// So many consecutive numbers give every pair of calls, with each kind of sync.
std::uint64_t call_pairs();
// The number also seeds the paths, offsets and sizes.
Case call_pair(std::uint64_t number);
// It may have a sync between its calls too.
Case call_triple(std::uint64_t seed);

}  // namespace walcrash::litmus
