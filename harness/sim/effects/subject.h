#pragma once

#include <optional>

#include "walcrash/sim/effects/effects.h"

namespace walcrash::sim {

// A new effect, with what the scopes of rules ask about it.
struct Subject {
  EffectId id{};

  std::optional<InodeId> file;             // the inode that it changes or names
  std::optional<InodeId> unnamed;          // the inode whose name it removes or replaces
  std::optional<InodeId> directory;        // of an entry
  std::optional<InodeId> other_directory;  // the far end of a move
  std::optional<std::uint64_t> block;      // for a size step, the block in which it ends
  bool may_skip_name = false;  // it does not need the effect that made the name it replaces
};

// The directory under test on whose filesystem the effect falls.
inline InodeId root_of(const Effects& effects, const Subject& subject) {
  const Cell& cell = effects.cells[effects.effects[subject.id].cell];
  return effects.trace().roots.holding(cell.inode);
}

}  // namespace walcrash::sim
