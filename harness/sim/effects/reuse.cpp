#include "walcrash/sim/effects/reuse.h"

#include <algorithm>

namespace walcrash::sim {
namespace {

// Past either limit a block gets no more foreign contents, and a search that reads it is bounded.
constexpr std::size_t kMaxPerBlock = 64;
constexpr std::size_t kMaxPairs = 1'000'000;

}  // namespace

void BlockReuse::freed(CellId block, EffectId freeing) {
  freed_.push_back({.cell = reuse_cell(block), .freeing = freeing});
}

void BlockReuse::written(InodeId file, std::uint64_t block, ContentId content, EventId allocated) {
  auto& all = effects_->effects;
  std::erase_if(freed_, [&](const Freed& freed) {
    return freed.full || all[freed.freeing].forced != kNever;
  });
  if (freed_.empty()) return;
  const std::uint64_t hash = effects_->contents.hash(content, file, block_range(block));
  const trace::Roots& roots = effects_->trace().roots;
  for (Freed& freed : freed_) {
    if (roots.holding(effects_->cells[freed.cell].inode) != roots.holding(file)) continue;
    if (allocated <= all[freed.freeing].event || std::ranges::count(freed.shown, hash) > 0)
      continue;
    if (freed.shown.size() == kMaxPerBlock || (pairs_ >= kMaxPairs && !freed.shown.empty())) {
      all[effects_->cells[freed.cell].last].coarse = true;
      freed.full = true;
    } else {
      freed.shown.push_back(hash);
      show(freed, content);
    }
  }
}

void BlockReuse::show(Freed& freed, ContentId content) {
  ++pairs_;
  const Effect freeing = effects_->effects[freed.freeing];
  EffectId last = freed.shown.size() > 1 ? effects_->cells[freed.cell].last : kNone<EffectId>;
  for (const ContentId value : {content, kHole}) {
    const EffectId id = effects_->add({.value = index_of(value),
                                       .cell = freed.cell,
                                       .event = freeing.event,
                                       .kind = freeing.kind,
                                       .role = Effect::Role::kReuse});
    if (last != kNone<EffectId>) effects_->require(id, last);
    last = id;
  }
  effects_->require(freed.freeing, last);
}

}  // namespace walcrash::sim
