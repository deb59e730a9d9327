// Runs a batch of the search on several threads, so that its first failure is the one that a single
// thread would meet first.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "walcrash/search/context.h"

namespace walcrash::search {

struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool in_order = true;  // otherwise each worker takes a part of its own
  std::size_t enough_failures = 1;
};

struct Swept {
  std::size_t end = 0;            // every position before it was tried, unless the time ran out
  std::vector<Failure> failures;  // by position
  bool out_of_time = false;
};

// Calls `attempt` for each position until enough have failed. It may throw OutOfTime.
Swept sweep(
    const Stretch& stretch, unsigned workers,
    const std::function<std::optional<Failure>(unsigned worker, std::size_t position)>& attempt);

}  // namespace walcrash::search
