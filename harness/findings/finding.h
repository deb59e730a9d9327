// Turns a failing case into a finding.
#pragma once

#include <string>

#include "walcrash/findings/explain.h"

namespace walcrash::findings {

// The cause of a case that fails, with that of the second crash if it takes one.
std::string full_cause(search::SearchContext& inquiry, const Explainer& explainer,
                       const search::Case& failing);

// Runs the checker on the case again, and throws Error unless it fails again. No repair is tried.
result::Finding confirm(search::SearchContext& inquiry, const Explainer& explainer,
                        const search::Checks& checks, const search::Case& failing);

}  // namespace walcrash::findings
