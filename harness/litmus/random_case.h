#pragma once

#include <cstdint>

#include "walcrash/litmus/case.h"

namespace walcrash::litmus {

// A short workload, named after its theme and its seed. It works on few names and blocks, so that
// its ops meet. Two seeds of three give a pair or a triple of call_mixes.h.
Case random_case(std::uint64_t seed);

}  // namespace walcrash::litmus
