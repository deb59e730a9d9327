// The part of the search that each rung supplies: which states to try, and in what order.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "walcrash/search/plan.h"

namespace walcrash::search {

// A class whose member has been judged.
struct Tried {
  unsigned worker = 0;
  std::size_t position = 0;  // in its batch
  const ClassPath& path;
  const sim::StateClass& narrowed;       // to the states that the answer holds for
  std::vector<sim::EffectId> decisions;  // that narrowed it; see sim::Prober::pin
  bool failed = false;
};

// Hands out batches of classes. What a batch holds may depend on the batches before it.
class Order {
 public:
  Order() = default;
  Order(const Order&) = delete;
  Order& operator=(const Order&) = delete;
  virtual ~Order() = default;

  // Once every position of the last batch is done: the size of the next one, or 0 at the end.
  virtual std::size_t next_batch() = 0;

  // The rest is called from the workers' threads, and maybe more than once for a position.

  // None if the position needs no try, or is another shard's.
  virtual std::optional<ClassPath> at(std::size_t position) const = 0;
  virtual void learn(Tried&& /*tried*/) {}
  // Where the position stands in the rung, by a measure that all shards have in common.
  virtual unsigned rank(std::size_t position) const = 0;
  // How much of the rung is done, once `done` positions of this batch are.
  virtual double share(std::size_t done) const = 0;
  // Whether the batch begins with its likeliest failures. Otherwise neighbours share answers, and
  // each worker had better take a stretch.
  virtual bool likeliest_first() const { return true; }
};

// Sorts the numbers below `size` so that each stretch of the result is spread over all of them,
// beginning with the last.
constexpr std::uint32_t spread_rank(std::size_t number, std::size_t size) {
  std::uint32_t reversed = 0;
  for (std::size_t left = size - 1, bits = size - 1 - number; left > 0; left /= 2, bits /= 2) {
    reversed = (2 * reversed) + (bits % 2);
  }
  return reversed;
}

}  // namespace walcrash::search
