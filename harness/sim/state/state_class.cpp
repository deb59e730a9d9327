#include "walcrash/sim/state/state_class.h"

#include <algorithm>
#include <ranges>

#include "walcrash/base/error.h"

namespace walcrash::sim {

StateClass::StateClass(EffectsPtr effects)
    : effects_(std::move(effects)), fates_(effects_->effects.size(), Fate::kFree) {}

void StateClass::reset(const CrashPoint& point, Fate default_fate) {
  for (const EffectId id : fixed_) fates_[id] = Fate::kFree;
  fixed_.clear();
  point_ = point;
  default_fate_ = default_fate;
}

void StateClass::fix(EffectId id, Fate fate) {
  if (fates_[id] == fate) return;
  std::size_t next = fixed_.size();
  const auto reach = [&](EffectId other) {
    if (index_of(other) >= point_.issued || this->fate(other) == fate) return;
    ensure(this->fate(other) == Fate::kFree, "an effect is both kept and lost");
    fates_[other] = fate;
    fixed_.push_back(other);
  };
  const auto& edges = effects_->edges;
  for (reach(id); next < fixed_.size(); ++next) {
    const Effect& effect = effects_->effects[fixed_[next]];
    if (fate == Fate::kKept) {
      for (EdgeId at = effect.needs; at != kNone<EdgeId>; at = edges[at].next_need) {
        reach(edges[at].needed);
      }
    } else {
      for (EdgeId at = effect.dependents; at != kNone<EdgeId>; at = edges[at].next_dependent) {
        reach(edges[at].dependent);
      }
    }
  }
}

std::uint64_t StateClass::value(CellId cell) const {
  if (const EffectId last = effects_->cells[cell].last; index_of(last) < point_.issued) {
    const Effect& effect = effects_->effects[last];
    if (in_member(last)) return effect.value;
    if (effect.previous == kNone<EffectId>) return effects_->cells[cell].start;
  }
  const auto history = effects_->history(cell, point_);
  for (const EffectId id : std::views::reverse(history)) {
    if (in_member(id)) return effects_->effects[id].value;
  }
  return effects_->cells[cell].start;
}

std::vector<EffectId> StateClass::in_flight() const {
  std::vector<EffectId> found;
  for (std::uint32_t i = effects_->settled[point_.moment]; i < point_.issued; ++i) {
    const Effect& effect = effects_->effects[id_at<EffectId>(i)];
    if (effect.forced >= point_.moment && effect.role != Effect::Role::kJoin) {
      found.push_back(id_at<EffectId>(i));
    }
  }
  return found;
}

std::vector<EffectId> StateClass::lost_in_member() const {
  std::vector<EffectId> lost = default_fate_ == Fate::kKept ? fixed_ : in_flight();
  std::erase_if(lost, [&](EffectId id) {
    return in_member(id) || effects_->effects[id].role == Effect::Role::kJoin;
  });
  std::ranges::sort(lost);
  return lost;
}

std::vector<EffectId> StateClass::root_losses() const {
  // Nearly every effect needs only earlier ones, so the first pass leaves few for the second.
  StateClass trial(effects_);
  const auto cover = [&](const auto& ids) {
    trial.reset(point_);
    std::vector<EffectId> roots;
    for (const EffectId id : ids) {
      if (trial.fate(id) == Fate::kLost) continue;
      trial.fix(id, Fate::kLost);
      roots.push_back(id);
    }
    return roots;
  };
  const std::vector<EffectId> candidates = cover(lost_in_member());
  std::vector<EffectId> roots = cover(std::views::reverse(candidates));
  std::ranges::reverse(roots);
  return roots;
}

}  // namespace walcrash::sim
