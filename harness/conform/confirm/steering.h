// Replays a trace up to a crash, and times write-back and journal commits so that the disk comes as
// near to one crash state as the filesystem allows. It adds only what the kernel may do by itself.
#pragma once

#include <array>
#include <cstdint>

#include "walcrash/conform/crash_device.h"
#include "walcrash/sim/state/state_class.h"

namespace walcrash::conform {

struct Tactic {
  enum class Commit : std::uint8_t { kNever, kAfterLastKept, kAtCrash };

  Commit commit = Commit::kNever;
  // Lost data is on its way to a slow disk when the journal commits, not waiting in the cache.
  bool starts_lost_data = false;
};

constexpr auto kTactics = std::to_array<Tactic>({{Tactic::Commit::kAfterLastKept},
                                                 {Tactic::Commit::kNever},
                                                 {Tactic::Commit::kAtCrash},
                                                 {Tactic::Commit::kAfterLastKept, true},
                                                 {Tactic::Commit::kAtCrash, true}});

// Returns the images that a power failure at the state's crash point could leave. The last has all
// of the log.
std::vector<Image> steer(CrashDevice& device, const sim::StateClass& state, Tactic tactic);

}  // namespace walcrash::conform
