#include "walcrash/search/classes.h"

#include <algorithm>

#include "walcrash/base/hash.h"

namespace walcrash::search {
namespace {

// The chance of a loss, out of 2^16: from one in 256 to all but one in 256.
std::uint64_t loss_rate(std::uint64_t random) {
  constexpr std::uint64_t kCertain = 1U << 16U;
  const std::uint64_t rare = kCertain >> (1 + (random % 8));
  return (random >> 8U) % 2 == 0 ? rare : kCertain - rare;
}

// Write-back goes file by file, so in half of the states each file has a rate of its own.
void draw_state(std::uint64_t seed, sim::StateClass& state_class) {
  const sim::Effects& all = state_class.effects();
  // In the order of issue, the first loss would take every chain behind it.
  std::vector<std::pair<std::uint64_t, sim::EffectId>> shuffled;
  for (const sim::EffectId id : state_class.in_flight()) {
    shuffled.emplace_back(hash_mix(seed, index_of(id)), id);
  }
  std::ranges::sort(shuffled);
  for (const auto& [random, id] : shuffled) {
    if (state_class.fate(id) != sim::Fate::kFree) continue;
    const std::uint64_t file = seed % 2 == 0 ? 0 : index_of(all.cells[all.effects[id].cell].inode);
    const bool lost = random % (1U << 16U) < loss_rate(hash_mix(~seed, file));
    state_class.fix(id, lost ? sim::Fate::kLost : sim::Fate::kKept);
  }
}

}  // namespace

void ClassPath::load(sim::StateClass& state_class) const {
  state_class.reset(state_class.effects().points[point], default_fate);
  if (seed != 0) draw_state(seed, state_class);
  // The fates of one class never conflict, so their order does not matter.
  for (const ClassPath* at = this; at->split; at = &at->split->parent) {
    const auto& decisions = at->split->decisions;
    for (std::uint32_t i = 0; i < at->index; ++i) state_class.fix(decisions[i], default_fate);
    state_class.fix(decisions[at->index], sim::opposite(default_fate));
  }
}

std::vector<sim::EffectId> ClassPath::flips() const {
  std::vector<sim::EffectId> found;
  for (const ClassPath* at = this; at->split; at = &at->split->parent) {
    found.push_back(at->split->decisions[at->index]);
  }
  std::ranges::reverse(found);
  return found;
}

std::uint64_t ClassPath::digest() const {
  std::uint64_t hash = hash_mix(check, point);
  for (const ClassPath* at = this; at->split; at = &at->split->parent) {
    hash = hash_mix(hash, at->index);
    for (std::uint32_t i = 0; i <= at->index; ++i) {
      hash = hash_mix(hash, index_of(at->split->decisions[i]));
    }
  }
  return hash;
}

}  // namespace walcrash::search
