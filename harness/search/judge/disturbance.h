// How far a run with injected faults can be compared with the same workload's run without them.
#pragma once

#include <cstddef>

#include "walcrash/sim/effects/catalog.h"

namespace walcrash::search {

struct Disturbance {
  std::size_t first_stretch = 0;    // how many promises came before the first fault
  std::size_t shared_promises = 0;  // how many of the first promises are the same in both runs
  // How many of its marks and exits are promises. Lines with which a run gives up are not: they
  // come after its last change, and are like no line of the other run.
  std::size_t promises = 0;
  // Whether both wrote the same until the fault. If not, the workload may store times or random
  // data, and an observer may print those.
  bool same_data = false;
};

// Requires that `disturbed` has a fault. `undisturbed` may be null.
Disturbance disturbance_of(const sim::Catalog& disturbed, const sim::Catalog* undisturbed);

}  // namespace walcrash::search
