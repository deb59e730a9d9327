// Classes of crash states, each named by the path of splits that leads to it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "walcrash/sim/state/state_class.h"

namespace walcrash::search {

struct Split;

// Without a split, a root: all the states of one crash point, for one check.
struct ClassPath {
  std::uint32_t check = 0;
  std::uint32_t point = 0;  // an index into Effects::points
  // Of free effects in the state that is tried, and of the decisions that are not flipped.
  sim::Fate default_fate = sim::Fate::kKept;
  std::shared_ptr<const Split> split;
  std::uint32_t index = 0;  // the split's decision that is flipped here
  std::uint64_t seed = 0;   // unless 0, the class is one state of the root, drawn from this

  void load(sim::StateClass& state_class) const;
  bool is_root() const { return !split && seed == 0; }
  // The decisions that went against the default, first to last.
  std::vector<sim::EffectId> flips() const;
  // Equal for equal classes, in every run.
  std::uint64_t digest() const;
};

// What is left of `parent` once its member's answer is known: one class for each decision. See
// sim::Prober::pin.
struct Split {
  ClassPath parent;
  std::vector<sim::EffectId> decisions;
};

using SplitPtr = std::shared_ptr<const Split>;

inline ClassPath child_of(const SplitPtr& split, std::size_t index) {
  const ClassPath& parent = split->parent;
  return {parent.check, parent.point, parent.default_fate, split,
          static_cast<std::uint32_t>(index)};
}

}  // namespace walcrash::search
