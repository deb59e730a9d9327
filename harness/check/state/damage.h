#pragma once

#include <map>
#include <set>
#include <string>

#include "walcrash/check/state/range_set.h"

namespace walcrash::check {

using trace::InodeId;

// A name in a directory of the state. Unlike a trace's Entry, it may be a name that the workload
// never used.
struct Place {
  InodeId directory{};
  std::string name;

  auto operator<=>(const Place&) const = default;
};

// What a checker may have done to the state on disk. Too much only costs time.
struct Damage {
  std::set<Place> entries;
  // Inodes whose size, permissions or times may have changed, with the bytes that may have.
  std::map<InodeId, RangeSet> inodes;
  // Inodes that cannot be patched: they may be gone, or have a name elsewhere, or new attributes.
  std::set<InodeId> spoiled;
  bool everything = false;
};

}  // namespace walcrash::check
