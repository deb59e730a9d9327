// What a search is asked to do, and what it has done.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>

#include "walcrash/result/result.h"
#include "walcrash/search/classes.h"

namespace walcrash::search {

using result::Rung;

// What the rest of a proof would take.
struct Estimate {
  double classes = 0;
  double seconds = 0;
};

struct Plan {
  // The rungs below this one are left out. `all` holds their states too, but meets them late.
  Rung first_rung = Rung::kPlug;
  std::optional<unsigned> bound;  // the most losses for `all`; 0 leaves out `edges` too
  // Skips the crash points before this event, which were covered on a trace that begins the same.
  std::size_t from_event = 0;
  std::optional<std::size_t> to_event;  // skips the crash points after this many events
  std::optional<result::Shard> shard;
  bool intact_only = false;  // `plug` leaves out the states that lose all
  // Whether states are asked about roughly where no later state follows from their reads.
  bool rough = false;
  // Whether to try the states that lose what a failing one loses, and more.
  bool past_failures = true;
  // Whether `all` estimates its size, and adds random states if that is too large for the time.
  bool estimates = true;
  // How many seconds to spend on a proof that is far too large for the time.
  double patience = std::numeric_limits<double>::infinity();
  // Past this many splits that wait, `all` goes depth first.
  std::size_t most_queued = 1'000'000;

  // Watchers, which decide nothing. The first is called once a proof turns out too large.
  std::function<void(const Estimate&)> on_too_large;
  // After each class, from its worker's thread, with the states that its answer holds for and the
  // share of the rung that is done.
  std::function<void(Rung, double share, const ClassPath&, const sim::StateClass&)> on_class;
};

struct Coverage {
  enum class End : std::uint8_t {
    kNotYet,     // the search can go on, or has climbed to the top
    kBound,      // see Plan::bound
    kOutOfTime,  // the deadline passed
    kTooLarge,   // a proof would not fit in the time, and Plan::patience is used up
  };

  Rung covered = Rung::kNone;  // every state of this rung was tried
  End end = End::kNotYet;
  bool skipped_states = false;  // a check read a cell whose versions are too many to list
  unsigned losses_below = 0;    // `all` has tried every state with fewer losses than this
  std::uint64_t crash_points = 0;
  std::uint64_t classes = 0;
  std::uint64_t random_states = 0;
  std::optional<Estimate> too_large;
  std::uint64_t assignment = 0;  // see result::Share::deals
  std::map<sim::InodeId, std::uint64_t> waiting_by_inode;
};

}  // namespace walcrash::search
