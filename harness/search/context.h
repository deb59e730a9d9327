// What every step of a search works with.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "walcrash/search/answers.h"
#include "walcrash/search/judge.h"

namespace walcrash::search {

// A State for each worker, made when first used.
class States {
 public:
  States(sim::EffectsPtr effects, unsigned workers)
      : effects_(std::move(effects)), states_(std::max(workers, 1U)) {}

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

// One check and one crash state: that which loses `lost`, all that needs it, and nothing else.
struct Case {
  std::size_t check = 0;
  sim::CrashPoint point;
  std::vector<sim::EffectId> lost;
};

struct SearchContext {
  States states;
  Answers* answers = nullptr;
  const Judge* judge = nullptr;
  Deadline deadline;
  bool prune = true;

  const sim::Effects& effects() const { return states.effects(); }

  // These two use worker 0.
  Question pose(const Case& which) {
    sim::State& state = states.of(0);
    state.choice.reset(which.point);
    for (const sim::EffectId id : which.lost) state.choice.fix(id, sim::Fate::kLost);
    return {0, which.check, &state, deadline};
  }
  bool fails(const Case& which) {
    const Question question = pose(which);
    const Outcome outcome = prune ? answers->get(question) : answers->run(question);
    return judge->objection(which.check, which.point, outcome) != nullptr;
  }
};

}  // namespace walcrash::search
