// The block-reuse hazard: a freed block may get a new owner before the freeing is on disk.
//
// For each freed block and each later write to a newly allocated one of its filesystem, the freed
// block's reuse cell gets two effects: the foreign bytes come, and they go. The freeing needs both.
// So the bytes show exactly in the states that lose the second, and those lose the freeing too.
#pragma once

#include <cstdint>
#include <vector>

#include "walcrash/sim/effects/effects.h"

namespace walcrash::sim {

class BlockReuse {
 public:
  explicit BlockReuse(Effects& effects) : effects_(&effects) {}

  // `block` is the first cell of a block that `freeing` has just freed.
  void freed(CellId block, EffectId freeing);
  // A block of `file` that was allocated by event `allocated` now holds `content`.
  void written(InodeId file, std::uint64_t block, ContentId content, EventId allocated);

 private:
  struct Freed {
    CellId cell{};
    EffectId freeing{};
    std::vector<std::uint64_t> shown;  // hashes of the foreign contents so far
    bool full = false;
  };

  void show(Freed& freed, ContentId content);

  Effects* effects_;
  std::vector<Freed> freed_;
  std::size_t pairs_ = 0;
};

}  // namespace walcrash::sim
