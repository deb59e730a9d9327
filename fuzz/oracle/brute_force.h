// Crash states by their definition: every subset of the changes so far that holds each forced one
// and respects the rules. It shares no code with the simulator, and takes no shortcut.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "oracle/changes.h"
#include "oracle/state.h"

namespace walcrash::oracle {

struct Crash {
  std::uint64_t state = 0;             // its fingerprint
  std::uint64_t kept = 0;              // a bit for each change
  std::uint64_t lost = 0;              // the others that were made
  std::vector<std::size_t> reused;     // the reuses that show, by position
  std::set<std::uint32_t> lost_calls;  // by number, from 1
};

// The moment when exactly some first events have happened.
struct Moment {
  std::vector<Crash> crashes;  // the first loses nothing
  std::size_t promises = 0;
  bool is_crash_point = false;
};

struct Enumeration {
  States states;
  std::vector<Moment> moments;  // by the number of events
};

// Stops before the first moment at which more than `most_free` changes could be lost.
Enumeration brute_force(const trace::Trace& trace, const model::Model& model, std::uint32_t sector,
                        std::size_t most_free);

}  // namespace walcrash::oracle
