// A crash state as one word, which a finding prints and `walcrash replay` reads:
//
//     SECTOR:EVENTS.MOMENT:LOST[,LOST...][:EDIT[,EDIT...]]
//
// LOST is an effect's number. An EDIT is +EVENTS.INODE for an added sync, -EVENT for a dropped one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "walcrash/sim/effects/effects.h"

namespace walcrash::sim {

struct StateName {
  Variant variant;
  std::uint32_t events = 0;
  Moment moment = 0;
  std::vector<EffectId> lost;  // and with them all that needs them

  static StateName parse(std::string_view text);
  std::string text() const;
};

}  // namespace walcrash::sim
