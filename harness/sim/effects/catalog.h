// What can differ between a trace's crash states, under any model. The rest is the same in all of
// them, so reading it tells a checker nothing.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "walcrash/sim/state/states.h"

namespace walcrash::sim {

// fallocate is taken to expose stale bytes in at most this much of its range.
constexpr std::uint64_t kMaxStaleBytes = std::uint64_t{1} << 30U;

// Sorts the ranges, and makes one of those that overlap or meet.
void merge_ranges(std::vector<Range>& ranges);

struct Catalog {
  struct Changes {
    bool size = false;
    bool permissions = false;
    std::vector<Range> blocks;           // by number; sorted and disjoint
    std::vector<trace::NameId> entries;  // sorted
    std::vector<trace::Entry> names;     // every entry that ever names this inode, changing or not
  };

  explicit Catalog(TracePtr recorded);

  TracePtr trace;
  Table<InodeId, Changes> inodes;
  std::vector<std::string> marks;
  std::vector<trace::EventId> promises;  // the marks and the exit
  std::vector<trace::EventId> faults;    // those that were injected, but for delays
};

using CatalogPtr = std::shared_ptr<const Catalog>;

}  // namespace walcrash::sim
