// Findings that no sync can fix: the call that is to blame, and the usual way out.
#pragma once

#include "walcrash/findings/explain.h"

namespace walcrash::findings {

// If the workload itself passes through a state that fails, between the same promises and no later
// than the finding's losses: names the call that makes it so, and returns true. Throws OutOfTime.
bool blame_workload(search::SearchContext& context, const Explainer& explainer,
                    const search::CheckedState& failing, result::Finding& finding);

// A sync of something that is lost which failed, or whose process was killed. One more would not
// help.
std::optional<trace::EventId> ignored_error(const Explainer& explainer,
                                            const search::CheckedState& failing);

// For a finding for which no repair was found.
void suggest_pattern(const Explainer& explainer, const search::CheckedState& failing,
                     result::Finding& finding);

}  // namespace walcrash::findings
