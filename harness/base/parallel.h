#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace walcrash {

// What one thread writes often is aligned to this, or it would slow down the readers of its
// neighbours in memory.
constexpr std::size_t kCacheLine = 64;

// A sum that each worker adds to without disturbing the others.
class StripedCounter {
 public:
  // Returns the worker's part so far.
  std::uint64_t add(unsigned worker, std::uint64_t amount = 1) {
    return parts_.at(worker % parts_.size()).value += amount;
  }
  std::uint64_t total() const;

 private:
  struct alignas(kCacheLine) Part {
    std::atomic<std::uint64_t> value = 0;
  };

  std::array<Part, 16> parts_{};
};

// How many cores this process may use.
unsigned usable_cores();

// Calls `work(worker, item)` for each item below `items`, on up to `jobs` threads; worker 0 is the
// caller's thread. Each worker starts in its own stretch of the items, so neighbours mostly go to
// one worker. After an exception no item is started, and the first one is rethrown.
void parallel_for(std::size_t items, unsigned jobs,
                  const std::function<void(unsigned worker, std::size_t item)>& work);

}  // namespace walcrash
