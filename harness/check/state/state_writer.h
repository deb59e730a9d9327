#pragma once

#include <string>

#include "walcrash/sim/view.h"

namespace walcrash::check {

// Puts the whole state into `directory`, which must exist and be empty.
void write_state(sim::View& state, const std::string& directory);

}  // namespace walcrash::check
