// The search: inwards from the fewest losses and from the fewest survivors, over all crash points.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "walcrash/search/frontier.h"

namespace walcrash::search {

// The failing states that were met with one number of losses, or of survivors.
struct Failures {
  std::vector<Case> cases;
  unsigned losses = 0;  // every state with fewer was tried
};

struct Plan {
  std::optional<unsigned> bound;
  bool both_ends = true;
  std::size_t from_event = 0;
  std::optional<result::Shard> shard;
  // Returns whether to go on.
  std::function<bool(const Failures&)> on_failures;
  // Called after each class, from its worker's thread. It may throw OutOfTime.
  std::function<void(const Frontier&, const Class&, const sim::StateClass&)> on_class;
};

struct Coverage {
  enum class End : std::uint8_t { kComplete, kStopped, kBound, kOutOfTime };

  End end = End::kComplete;
  bool skipped_states = false;   // see Frontier::skipped_states
  unsigned losses_below = 0;     // every state with fewer losses than this was covered
  unsigned survivors_below = 0;  // and every state with fewer survivors than this
  std::uint64_t crash_points = 0;
  std::uint64_t classes = 0;
  std::uint64_t deal = 0;  // see result::Share::deals
  std::map<sim::InodeId, std::uint64_t> waiting_by_inode;
};

Coverage search(SearchContext& inquiry, const Plan& plan);

}  // namespace walcrash::search
