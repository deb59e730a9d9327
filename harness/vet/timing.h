// How long a scenario's workload takes on each build, unrecorded and on a real disk.
#pragma once

#include <string>

#include "walcrash/result/review.h"
#include "walcrash/scenario/scenario.h"

namespace walcrash::vet {

// Each round runs both, after a fresh setup under `directory`, and which goes first alternates.
// Throws Error.
result::Builds<result::Timing> time_in_turns(const result::Builds<const scenario::Scenario*>& sides,
                                             const std::string& directory, unsigned rounds);

}  // namespace walcrash::vet
