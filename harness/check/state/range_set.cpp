#include "walcrash/check/state/range_set.h"

#include <algorithm>
#include <iterator>

namespace walcrash::check {

void RangeSet::add(Range range) {
  if (range.empty()) return;
  auto next = ends_.upper_bound(range.begin);
  if (next != ends_.begin() && std::prev(next)->second >= range.begin) --next;
  while (next != ends_.end() && next->first <= range.end) {
    range = {std::min(range.begin, next->first), std::max(range.end, next->second)};
    next = ends_.erase(next);
  }
  ends_.emplace_hint(next, range.begin, range.end);
}

std::vector<Range> RangeSet::ranges() const {
  std::vector<Range> all;
  all.reserve(ends_.size());
  for (const auto& [begin, end] : ends_) all.push_back({begin, end});
  return all;
}

std::vector<Range> RangeSet::missing_from(Range range) const {
  std::vector<Range> missing;
  auto next = ends_.upper_bound(range.begin);
  if (next != ends_.begin()) range.begin = std::max(range.begin, std::prev(next)->second);
  for (; next != ends_.end() && next->first < range.end; ++next) {
    missing.push_back({range.begin, next->first});
    range.begin = next->second;
  }
  if (!range.empty()) missing.push_back(range);
  return missing;
}

Range range_at(std::uint64_t offset, std::uint64_t length) {
  offset = std::min(offset, Range::kNoEnd);
  return {offset, offset + std::min(length, Range::kNoEnd - offset)};
}

Range whole_blocks(Range range, std::uint64_t block_size) {
  if (range.empty()) return range;
  const std::uint64_t end = std::min(range.end, Range::kNoEnd) + block_size - 1;
  return {range.begin - range.begin % block_size, std::min(end - end % block_size, Range::kNoEnd)};
}

}  // namespace walcrash::check
