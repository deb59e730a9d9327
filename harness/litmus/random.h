#pragma once

#include <cstdint>
#include <initializer_list>

#include "walcrash/base/hash.h"

namespace walcrash::litmus {

// Random choices that follow from a seed, the same with every compiler and library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_(seed) {}

  std::uint64_t below(std::uint64_t limit) { return hash_mix(seed_, ++draws_) % limit; }
  bool one_in(std::uint64_t chances) { return below(chances) == 0; }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::uint64_t seed_;
  std::uint64_t draws_ = 0;
};

}  // namespace walcrash::litmus
