// Finds a repair by trying syncs on the trace.
#pragma once

#include <optional>
#include <vector>

#include "walcrash/findings/explain.h"
#include "walcrash/search/search.h"

namespace walcrash::findings {

struct TriedRepair {
  result::Repair repair;
  std::vector<sim::AddedSync> syncs;
};

// `inquiry` and `plan` are those with which `failing` was met.
// A trial adds `earlier` too: the repairs of the findings before this one.
std::optional<TriedRepair> find_repair(search::SearchContext& inquiry, const Explainer& explainer,
                                       const search::Case& failing, const search::Plan& plan,
                                       const std::vector<sim::AddedSync>& earlier);

}  // namespace walcrash::findings
