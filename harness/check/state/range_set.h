#pragma once

#include <algorithm>
#include <cstdint>

#include <boost/icl/interval_set.hpp>
#include <boost/icl/right_open_interval.hpp>

#include "walcrash/trace/event.h"

namespace walcrash::check {

using trace::Range;

using Interval = boost::icl::right_open_interval<std::uint64_t>;
// A set of a file's bytes.
using RangeSet = boost::icl::interval_set<std::uint64_t, std::less, Interval>;

inline Interval interval_of(Range range) {
  return {range.begin, range.end};
}

inline Range range_of(Interval interval) {
  return {interval.lower(), interval.upper()};
}

// `length` bytes from `offset`, as far as a file can reach.
inline Range range_at(std::uint64_t offset, std::uint64_t length) {
  offset = std::min(offset, Range::kNoEnd);
  return {offset, offset + std::min(length, Range::kNoEnd - offset)};
}

// The whole blocks that `range` touches.
inline Range whole_blocks(Range range, std::uint64_t block_size) {
  if (range.empty()) return range;
  const std::uint64_t end = std::min(range.end, Range::kNoEnd) + block_size - 1;
  return {range.begin - range.begin % block_size, std::min(end - end % block_size, Range::kNoEnd)};
}

}  // namespace walcrash::check
