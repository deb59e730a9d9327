// Where syncs might fix a finding.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "walcrash/findings/explain.h"

namespace walcrash::findings {

struct RepairCandidate {
  std::vector<sim::AddedSync> syncs;
  std::string text;  // as in "fsync pg_wal after call 41"
};

// Each covers all the calls of the trace that could be lost for the same cause. Fewest syncs first.
std::vector<RepairCandidate> repair_candidates(const Explainer& explainer,
                                               const search::CheckedState& failing);

// If the process that made a lost name does sync it, but another uses it first: a sentence on that.
std::optional<std::string> race_hint(const Explainer& explainer,
                                     const search::CheckedState& failing);

}  // namespace walcrash::findings
