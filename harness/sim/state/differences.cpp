// Where two crash states may differ.

#include <algorithm>
#include <iterator>

#include "walcrash/sim/state/member_view.h"

namespace walcrash::sim {

struct StateKey {
  EffectsPtr effects;
  std::uint32_t events = 0;
  std::vector<EffectId> lost;  // sorted
};

namespace {

Difference place_of(const Effects& all, const Cell& cell) {
  switch (cell.kind) {
    case Cell::Kind::kEntry:
      return {Difference::Kind::kEntry, cell.inode,
              all.trace().names[id_at<trace::NameId>(cell.index)]};
    case Cell::Kind::kSize: return {Difference::Kind::kSize, cell.inode};
    case Cell::Kind::kPermissions: return {Difference::Kind::kPermissions, cell.inode};
    default: return {Difference::Kind::kBytes, cell.inode, {}, all.bytes_of(cell)};
  }
}

// Adds the cells of `ids`, and of the effects numbered in `stretch`.
void add_places(const Effects& all, std::vector<EffectId> ids, Range stretch,
                std::vector<Difference>& out) {
  for (std::uint64_t i = stretch.begin; i < stretch.end; ++i) ids.push_back(id_at<EffectId>(i));
  std::vector<CellId> cells;
  cells.reserve(ids.size());
  for (const EffectId id : ids) cells.push_back(all.effects[id].cell);
  std::ranges::sort(cells);
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  for (const CellId cell : cells) {
    if (cell == kNone<CellId>) continue;
    const Difference place = place_of(all, all.cells[cell]);
    Difference* last = out.empty() ? nullptr : &out.back();
    if (last != nullptr && place.kind == Difference::Kind::kBytes && last->kind == place.kind &&
        last->inode == place.inode && last->range.end == place.range.begin) {
      last->range.end = place.range.end;
    } else {
      out.push_back(place);
    }
  }
}

}  // namespace

std::shared_ptr<const StateKey> MemberView::key() {
  return std::make_shared<StateKey>(StateKey{state_class_->shared_effects(),
                                             state_class_->point().events,
                                             state_class_->lost_in_member()});
}

std::optional<std::vector<Difference>> MemberView::differences(const StateKey& other) {
  if (&other.effects->trace() != &trace()) return std::nullopt;
  const auto events = std::minmax(other.events, state_class_->point().events);
  const auto between = [&](const Effects& all) {
    return Range{all.boundaries[events.first].issued, all.boundaries[events.second].issued};
  };
  std::vector<EffectId> lost = state_class_->lost_in_member();
  std::vector<Difference> found;
  if (other.effects.get() == effects_) {
    std::vector<EffectId> disputed;
    std::ranges::set_symmetric_difference(other.lost, lost, std::back_inserter(disputed));
    add_places(*effects_, std::move(disputed), between(*effects_), found);
  } else {
    // The way leads through the state that has lost nothing, which is the same under all rules.
    add_places(*other.effects, other.lost, between(*other.effects), found);
    add_places(*effects_, std::move(lost), between(*effects_), found);
  }
  return found;
}

}  // namespace walcrash::sim
