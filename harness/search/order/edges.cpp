#include "walcrash/search/order/edges.h"

#include <algorithm>

#include "walcrash/base/hash.h"

namespace walcrash::search {
namespace {

using sim::Fate;

std::size_t first_point_with(const sim::Effects& all, sim::EffectId id) {
  return std::ranges::upper_bound(all.points, index_of(id), {}, &sim::CrashPoint::issued) -
         all.points.begin();
}

std::size_t last_point_without(const sim::Effects& all, sim::EffectId id) {
  return std::ranges::upper_bound(all.points, all.effects[id].forced, {},
                                  &sim::CrashPoint::moment) -
         all.points.begin() - 1;
}

// The entries that one call changes mostly come and go together, and so give one state. It is a
// hash since a write's effects come in a pattern, of which the checks may read one part.
std::uint64_t assignment_key(const sim::Effects& all, sim::EffectId id) {
  const sim::Effect& effect = all.effects[id];
  const bool is_entry = all.cells[effect.cell].kind == sim::Cell::Kind::kEntry;
  return hash_mix(index_of(effect.event), is_entry ? 0 : index_of(id));
}

}  // namespace

EdgesOrder::EdgesOrder(const sim::Effects& effects, const RootClasses& roots,
                       const Sharding& sharding, unsigned workers)
    : effects_(&effects), roots_(&roots), sharding_(&sharding), outputs_(workers) {
  if (sharding.is_whole()) return;
  flips_by_point_.resize(effects.points.size());
  for (std::size_t i = 0; i < effects.effects.size(); ++i) {
    ++flips_by_point_.at(first_point_with(effects, id_at<sim::EffectId>(i)));
    ++flips_by_point_.at(last_point_without(effects, id_at<sim::EffectId>(i)));
  }
}

std::size_t EdgesOrder::next_batch() {
  if (++batches_ == 1) return 2 * roots_->size();
  flips_.clear();
  for (WorkerOutput& output : outputs_) {
    std::ranges::copy(std::exchange(output.flips, {}), std::back_inserter(flips_));
  }
  std::ranges::sort(flips_);
  flips_.erase(std::unique(flips_.begin(), flips_.end()), flips_.end());
  return flips_.size();
}

std::optional<ClassPath> EdgesOrder::at(std::size_t position) const {
  if (batches_ > 1) {
    const Flip& flip = flips_[position];
    const ClassPath root{flip.check, flip.point, flip.default_fate};
    return child_of(std::make_shared<Split>(Split{root, {flip.effect}}), 0);
  }
  ClassPath root = roots_->at(position / 2, position % 2 == 0 ? Fate::kKept : Fate::kLost);
  if (roots_->settled(root) || !(is_spread(root) || sharding_->owns(root))) return std::nullopt;
  return root;
}

void EdgesOrder::learn(Tried&& tried) {
  if (batches_ > 1) return;
  const ClassPath& root = tried.path;
  for (const sim::EffectId id : tried.narrowed.fixed()) {
    if (!is_flipped_at(root, id)) continue;
    if (is_spread(root) && !sharding_->owns_number(assignment_key(*effects_, id))) continue;
    const unsigned rank = (2 * spread_rank(index_of(id), effects_->effects.size())) +
                          (root.default_fate == Fate::kKept ? 0 : 1);
    outputs_[tried.worker].flips.push_back({rank, root.point, root.check, root.default_fate, id});
  }
}

unsigned EdgesOrder::rank(std::size_t position) const {
  return batches_ > 1 ? flips_[position].rank : 0;
}

double EdgesOrder::share(std::size_t done) const {
  return batches_ > 1 ? static_cast<double>(done) / static_cast<double>(flips_.size()) : 0;
}

bool EdgesOrder::is_flipped_at(const ClassPath& root, sim::EffectId id) const {
  const sim::Effect::Role role = effects_->effects[id].role;
  if (role == sim::Effect::Role::kJoin) return false;
  if (root.default_fate == Fate::kLost) return first_point_with(*effects_, id) == root.point;
  return role == sim::Effect::Role::kReuse || last_point_without(*effects_, id) == root.point;
}

bool EdgesOrder::is_spread(const ClassPath& root) const {
  return !sharding_->is_whole() && sharding_->worth_spreading(flips_by_point_[root.point]);
}

}  // namespace walcrash::search
