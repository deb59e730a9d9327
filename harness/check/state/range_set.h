#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "walcrash/trace/event.h"

namespace walcrash::check {

using trace::Range;

// A set of a file's bytes.
class RangeSet {
 public:
  void add(Range range);
  bool empty() const { return ends_.empty(); }

  // Both are sorted and disjoint.
  std::vector<Range> ranges() const;
  std::vector<Range> missing_from(Range range) const;

 private:
  std::map<std::uint64_t, std::uint64_t> ends_;  // by beginning; no two touch
};

// `length` bytes from `offset`, as far as a file can reach.
Range range_at(std::uint64_t offset, std::uint64_t length);

// The whole blocks that `range` touches.
Range whole_blocks(Range range, std::uint64_t block_size);

}  // namespace walcrash::check
