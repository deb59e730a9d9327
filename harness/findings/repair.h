// Finds repairs by trying syncs on the trace.
#pragma once

#include <optional>
#include <vector>

#include "walcrash/findings/explain.h"
#include "walcrash/search/plan.h"

namespace walcrash::findings {

struct RepairTrials {
  search::Plan plan;  // that of the search
  search::Rung rung = search::Rung::kAll;
  Deadline deadline;
  double search_seconds = 0;
  std::vector<sim::AddedSync> earlier;  // the repairs so far, which each trial adds too

  // The fewest syncs with which the cause of `failing` is gone: surely at the rung `edges` around
  // its lost calls, and wherever else a short search gets. Failing that, those that keep the
  // promise, though the same calls may still tear before it. Throws OutOfTime.
  std::optional<result::Repair> find(const search::SearchContext& context,
                                     const Explainer& explainer,
                                     const search::CheckedState& failing);

 private:
  std::optional<result::Repair> find(const search::SearchContext& context,
                                     const Explainer& explainer,
                                     const search::CheckedState& failing, bool allows_tears);
};

}  // namespace walcrash::findings
