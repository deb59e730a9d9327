// Disjoint stretches of a file, by their offset. Each has a `size`, and a `part(from, length)`.
#pragma once

#include <map>

#include "walcrash/trace/event.h"

namespace walcrash::trace {

// Removes all that lies within `range`.
template <typename Stretch>
void punch(std::map<std::uint64_t, Stretch>& stretches, Range range) {
  if (range.empty()) return;
  for (const std::uint64_t boundary : {range.begin, range.end}) {
    const auto next = stretches.lower_bound(boundary);
    if (next == stretches.begin()) continue;
    auto& [begin, before] = *std::prev(next);
    const std::uint64_t head = boundary - begin;
    if (head >= before.size) continue;
    stretches.emplace_hint(next, boundary, before.part(head, before.size - head));
    before.size = head;
  }
  stretches.erase(stretches.lower_bound(range.begin), stretches.lower_bound(range.end));
}

}  // namespace walcrash::trace
