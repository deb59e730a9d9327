// What a model says of a workload's crashes.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "walcrash/litmus/case.h"
#include "walcrash/sim/state/states.h"

namespace walcrash::litmus {

// A moment is counted as in a Sighting: by the ops that have returned.
class CrashStates {
 public:
  // The model must outlive it.
  CrashStates(const Program& workload, const model::Model& model);

  // For tears between blocks, the only ones that a logged disk makes.
  bool allows(const Listing& tree, std::size_t moment) const;
  // Every tree that `allows` accepts at some moment. None if that takes more than `limit` states.
  std::optional<std::set<Listing>> allowed_trees(std::size_t limit) const;

  struct Counterexample {
    std::size_t moment = 0;
    Listing tree;
  };
  // A crash state that breaks the claim, for tears between sectors of 512 bytes.
  std::optional<Counterexample> refute(const Claim& claim) const;

 private:
  bool for_each_state(std::size_t moment, std::uint32_t sector,
                      const std::function<bool(sim::View&)>& visit) const;

  const model::Model* model_;
  sim::TracePtr trace_;
  std::vector<std::size_t> events_at_;  // by moment
  std::map<std::size_t, std::size_t>
      before_inner_sync_;  // the same, for a call that goes on after one
};

}  // namespace walcrash::litmus
