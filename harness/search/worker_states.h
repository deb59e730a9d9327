#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "walcrash/sim/state/member_view.h"

namespace walcrash::search {

// A State for each worker, made when first used.
class WorkerStates {
 public:
  WorkerStates(sim::EffectsPtr effects, unsigned workers)
      : effects_(std::move(effects)), states_(std::max(workers, 1U)) {}

  void reserve_workers(unsigned workers) { states_.resize(std::max(this->workers(), workers)); }
  sim::State& of(unsigned worker) {
    if (!states_[worker]) states_[worker] = std::make_unique<sim::State>(effects_);
    return *states_[worker];
  }
  unsigned workers() const { return static_cast<unsigned>(states_.size()); }
  const sim::Effects& effects() const { return *effects_; }
  const sim::EffectsPtr& shared_effects() const { return effects_; }

 private:
  sim::EffectsPtr effects_;
  std::vector<std::unique_ptr<sim::State>> states_;
};

}  // namespace walcrash::search
