#pragma once

#include <string>

#include "walcrash/check/state/layout.h"
#include "walcrash/sim/view.h"

namespace walcrash::check {

// Puts the whole state into `directory`, which must exist and be empty. If it needs stand-ins for
// folders outside, they go to the new folder `directory`.links.
Layout write_state(sim::View& state, const std::string& directory);

}  // namespace walcrash::check
