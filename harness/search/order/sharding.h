// Which shard tries which class. Classes that are likely to share answers go to the same one.
#pragma once

#include <cstdint>
#include <optional>

#include "walcrash/search/order/root_classes.h"

namespace walcrash::search {

// Without a shard, everything is its own.
class Sharding {
 public:
  Sharding(std::optional<result::Shard> shard, const RootClasses& roots);

  bool is_whole() const { return shard_.count == 1; }
  // By its check if there are many, or else by its losses, or by its stretch of crash points.
  bool owns(const ClassPath& path) const;
  // For work that is assigned in turn.
  bool owns_number(std::uint64_t number) const {
    return (number % shard_.count) + 1 == shard_.index;
  }

  // Whether this many states of one root are worth having every shard try that root.
  bool worth_spreading(std::size_t states) const;
  // Whether this many subtrees of classes make even shares.
  bool enough_subtrees(std::size_t subtrees) const;

 private:
  result::Shard shard_;
  bool by_check_;
  std::uint32_t stretch_;
};

}  // namespace walcrash::search
