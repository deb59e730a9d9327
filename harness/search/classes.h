// Classes of crash states, stored as a tree of the splits that made them.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "walcrash/sim/state/state_class.h"

namespace walcrash::search {

struct Split;

// Without a split: all the states of one crash point, for one check.
struct Class {
  std::uint32_t check = 0;
  std::uint32_t point = 0;  // an index into Effects::points
  std::shared_ptr<const Split> split;
  std::uint32_t index = 0;  // the split's decision that goes the other way here

  // `lean` is the fate that the decisions stand for: kept, where the search counts losses.
  void load(sim::StateClass& choice, sim::Fate lean) const;
  // The decisions that went the other way, first to last.
  std::vector<sim::EffectId> departures() const;
  // Equal for equal classes, in every run.
  std::uint64_t digest() const;
};

// What is left of `parent` once its member's answer is known: one class for each decision. See
// sim::Prober::pin.
struct Split {
  Class parent;
  std::vector<sim::EffectId> decisions;
};

inline Class child_of(const std::shared_ptr<const Split>& split, std::size_t index) {
  return {split->parent.check, split->parent.point, split, static_cast<std::uint32_t>(index)};
}

}  // namespace walcrash::search
