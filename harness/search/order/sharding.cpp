#include "walcrash/search/order/sharding.h"

#include <algorithm>

#include "walcrash/base/hash.h"

namespace walcrash::search {
namespace {

constexpr std::size_t kChecksPerShard = 8;
constexpr std::size_t kStatesPerShard = 4;
// Subtrees differ much in size, so it takes many for the shares to come out even.
constexpr std::size_t kSubtreesPerShard = 64;
// Neighbouring crash points share answers, but a shard needs several stretches of them.
constexpr std::uint32_t kStretchesPerShard = 6;

}  // namespace

Sharding::Sharding(std::optional<result::Shard> shard, const RootClasses& roots)
    : shard_(shard.value_or(result::Shard{})),
      by_check_(roots.checks() >= kChecksPerShard * shard_.count),
      stretch_(std::max(roots.points() / (kStretchesPerShard * shard_.count), 1U)) {}

bool Sharding::owns(const ClassPath& path) const {
  if (is_whole()) return true;
  std::uint64_t key = path.check;
  if (!by_check_) {
    if (!path.split) key += path.point / stretch_;
    for (const sim::EffectId id : path.flips()) key = hash_mix(key, index_of(id));
  }
  return owns_number(key);
}

bool Sharding::worth_spreading(std::size_t states) const {
  return !by_check_ && states >= kStatesPerShard * shard_.count;
}

bool Sharding::enough_subtrees(std::size_t subtrees) const {
  return by_check_ || subtrees >= kSubtreesPerShard * shard_.count;
}

}  // namespace walcrash::search
