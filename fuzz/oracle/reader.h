// Random adaptive checkers: what one reads next depends on all that it has read.
#pragma once

#include <cstdint>

#include "oracle/state.h"

namespace walcrash::oracle {

struct Reader {
  std::uint64_t seed = 0;
  unsigned steps = 1;
  bool reads_promises = true;
  bool reads_everything = false;  // in place of the random steps

  // A hash of everything that it saw: its outcome. Both give the same for the same state.
  std::uint64_t read(sim::View& view) const;
  std::uint64_t read(const trace::Trace& trace, const State& state) const;
};

}  // namespace walcrash::oracle
