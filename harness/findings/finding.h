// Turns a failing state into a finding.
#pragma once

#include "walcrash/findings/explain.h"

namespace walcrash::findings {

// Runs the checker on the state again, and throws Error unless it fails again. Past the deadline it
// throws OutOfTime, or makes just that one run. It leaves the identity and the repair to the
// caller.
result::Finding confirm(search::SearchContext& context, const Explainer& explainer,
                        const search::Checks& checks, const search::Failure& failure,
                        bool whatever_the_time);

}  // namespace walcrash::findings
