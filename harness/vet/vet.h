// One scenario on a baseline and on a patched build.
#pragma once

#include <string>

#include "walcrash/result/review.h"
#include "walcrash/scenario/scenario.h"

namespace walcrash::vet {

// Gives `build` to the scenario as $WALCRASH_BUILD, and lets its search go on past each finding, so
// that an old one cannot hide a new one.
scenario::Scenario for_vetting(scenario::Scenario scenario, const std::string& build);

// Findings are matched by their model and their cause. One that is accepted on the baseline does
// not excuse one that is not on the patched build: the two are different faults.
result::ScenarioReview compare(const scenario::Outcome& baseline, const scenario::Outcome& patched);

}  // namespace walcrash::vet
