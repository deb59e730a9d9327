#include "walcrash/search/classes.h"

#include <algorithm>

#include "walcrash/base/hash.h"

namespace walcrash::search {

void Class::load(sim::StateClass& choice, sim::Fate lean) const {
  // The fates of one class never conflict, so their order does not matter.
  choice.reset(choice.effects().points[point], lean);
  for (const Class* at = this; at->split; at = &at->split->parent) {
    const auto& decisions = at->split->decisions;
    for (std::uint32_t i = 0; i < at->index; ++i) choice.fix(decisions[i], lean);
    choice.fix(decisions[at->index], sim::opposite(lean));
  }
}

std::vector<sim::EffectId> Class::departures() const {
  std::vector<sim::EffectId> found;
  for (const Class* at = this; at->split; at = &at->split->parent) {
    found.push_back(at->split->decisions[at->index]);
  }
  std::ranges::reverse(found);
  return found;
}

std::uint64_t Class::digest() const {
  std::uint64_t hash = hash_mix(check, point);
  for (const Class* at = this; at->split; at = &at->split->parent) {
    hash = hash_mix(hash, at->index);
    for (std::uint32_t i = 0; i <= at->index; ++i) {
      hash = hash_mix(hash, index_of(at->split->decisions[i]));
    }
  }
  return hash;
}

}  // namespace walcrash::search
