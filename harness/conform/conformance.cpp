#include "walcrash/conform/conformance.h"

#include "walcrash/litmus/crash_states.h"

namespace walcrash::conform {
namespace {

constexpr std::size_t kMaxListedStates = 2000;

}  // namespace

std::vector<litmus::Sighting> forbidden_sightings(const litmus::Case& observed,
                                                  const std::string& filesystem,
                                                  const model::Model& model) {
  const litmus::CrashStates states(observed.workload, model);
  std::vector<litmus::Sighting> forbidden;
  for (const litmus::Sighting& seen : observed.sightings) {
    if (seen.filesystem != filesystem) continue;
    bool was_allowed = true;
    for (std::size_t moment = seen.first; moment <= seen.last; ++moment) {
      const bool allowed = states.allows(seen.tree, moment);
      if (!allowed && was_allowed) forbidden.push_back({filesystem, moment, moment, seen.tree});
      if (!allowed) forbidden.back().last = moment;
      was_allowed = allowed;
    }
  }
  return forbidden;
}

Conformance conformance(std::span<const litmus::Case> cases, const std::string& filesystem,
                        const model::Model& model) {
  Conformance sum{.model = model.name};
  for (const litmus::Case& observed : cases) {
    std::set<litmus::Listing> seen;
    for (const litmus::Sighting& sighting : observed.sightings) {
      if (sighting.filesystem == filesystem) seen.insert(sighting.tree);
    }
    if (seen.empty()) continue;
    ++sum.workloads;
    sum.trees += seen.size();

    std::vector<litmus::Sighting> forbidden = forbidden_sightings(observed, filesystem, model);
    if (!forbidden.empty()) {
      sum.disagreements.push_back({.name = observed.name,
                                   .workload = observed.workload,
                                   .sightings = std::move(forbidden)});
    }
    if (const auto listed =
            litmus::CrashStates(observed.workload, model).allowed_trees(kMaxListedStates)) {
      ++sum.listed_workloads;
      sum.allowed += listed->size();
      for (const litmus::Listing& tree : seen) sum.allowed_and_seen += listed->count(tree);
    }
  }
  return sum;
}

}  // namespace walcrash::conform
