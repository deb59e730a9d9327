// A class of crash states: at one crash point, some effects fixed as kept or lost, the rest free.
#pragma once

#include <cstdint>
#include <vector>

#include "walcrash/sim/effects/effects.h"

namespace walcrash::sim {

enum class Fate : std::uint8_t { kFree, kKept, kLost };

constexpr Fate opposite(Fate fate) {
  return fate == Fate::kKept ? Fate::kLost : Fate::kKept;
}

// What a kept effect needs is always kept, and what needs a lost one is always lost. So giving all
// free effects one fate makes a crash state: the class's member.
class StateClass {
 public:
  explicit StateClass(EffectsPtr effects);

  // All the states of `point`. `default_fate` is the fate of free effects in the member.
  void reset(const CrashPoint& point, Fate default_fate = Fate::kKept);
  void set_default_fate(Fate default_fate) { default_fate_ = default_fate; }
  // Requires that the effect is issued, and free or already of that fate.
  void fix(EffectId id, Fate fate);

  // A forced effect is kept.
  Fate fate(EffectId id) const {
    return effects_->effects[id].forced < point_.moment ? Fate::kKept : fates_[id];
  }
  bool in_member(EffectId id) const {
    const Fate fixed = fate(id);
    return (fixed == Fate::kFree ? default_fate_ : fixed) == Fate::kKept;
  }
  // The cell's value in the member.
  std::uint64_t value(CellId cell) const;

  // The effects in flight that are not free, joins too.
  std::span<const EffectId> fixed() const { return fixed_; }

  // These are sorted, and leave out joins.
  std::vector<EffectId> in_flight() const;
  std::vector<EffectId> lost_in_member() const;
  // The effects that the member loses for no other reason than that they are lost themselves. Of an
  // atomic group, the first.
  std::vector<EffectId> root_losses() const;

  const Effects& effects() const { return *effects_; }
  const EffectsPtr& shared_effects() const { return effects_; }
  const CrashPoint& point() const { return point_; }
  Fate default_fate() const { return default_fate_; }

 private:
  EffectsPtr effects_;
  CrashPoint point_;
  Fate default_fate_ = Fate::kKept;
  Table<EffectId, Fate> fates_;
  std::vector<EffectId> fixed_;
};

}  // namespace walcrash::sim
