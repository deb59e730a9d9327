#include "walcrash/sim/effects/effects.h"

#include <algorithm>
#include <bit>

#include "walcrash/base/error.h"

namespace walcrash::sim {
namespace {

constexpr std::size_t kMaxEffects = 100'000'000;

}  // namespace

Effects::Effects(CatalogPtr of, Variant read_as)
    : catalog(std::move(of)),
      variant(std::move(read_as)),
      contents(*catalog->trace),
      inodes(catalog->inodes.size()) {
  if (!std::has_single_bit(variant.sector) || variant.sector > kBlockSize) {
    fail("a sector must be a power of two of at most {} bytes, not {}", kBlockSize, variant.sector);
  }
  std::ranges::sort(variant.added);
  std::ranges::sort(variant.dropped);
}

std::span<const EffectId> Effects::history(CellId cell, const CrashPoint& point) const {
  const auto next = id_at<CellId>(index_of(cell) + 1);
  const auto first = histories.begin() + cells[cell].history;
  const auto last = cells.has(next) ? histories.begin() + cells[next].history : histories.end();
  if (index_of(cells[cell].last) < point.issued) return {first, last};
  return {first, std::lower_bound(first, last, id_at<EffectId>(point.issued))};
}

CrashPoint Effects::point_after(std::size_t events) const {
  if (events >= boundaries.size()) fail("the trace has no call {}", events);
  return boundaries[events];
}

Range Effects::bytes_of(const Cell& cell) const {
  if (cell.kind != Cell::Kind::kSector) return block_range(cell.index);
  return {cell.index * variant.sector, (cell.index + 1) * variant.sector};
}

CellId Effects::sector_cell(CellId block, std::uint64_t offset) const {
  return id_at<CellId>(index_of(reuse_cell(block)) + 1 + (offset % kBlockSize / variant.sector));
}

EffectId Effects::add(Effect effect) {
  if (effects.size() >= kMaxEffects) {
    fail("the trace has more than {} effects at a sector of {} bytes; use a larger --sector",
         kMaxEffects, variant.sector);
  }
  if (effect.cell != kNone<CellId>) {
    effect.previous = std::exchange(cells[effect.cell].last, effects.next_id());
  }
  return effects.add(effect);
}

void Effects::require(EffectId dependent, EffectId needed) {
  if (dependent == needed) return;
  const EdgeId edge = edges.next_id();
  edges.add({.dependent = dependent,
             .needed = needed,
             .next_need = std::exchange(effects[dependent].needs, edge),
             .next_dependent = std::exchange(effects[needed].dependents, edge)});
}

const model::Rule* hazard_rule(const model::Model& model, model::Hazard hazard) {
  for (const model::Rule& rule : model.rules) {
    const auto* found = std::get_if<model::Hazard>(&rule.body);
    if (found != nullptr && *found == hazard) return &rule;
  }
  return nullptr;
}

}  // namespace walcrash::sim
