// Enumerates the ways in which the writer and the checkpointer can take turns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_set>

#include "walcrash/wal/log/run.h"

namespace walcrash::wal {

// Records each schedule with up to `preemptions` preemptions, the fewest first, and hands it to
// `visit` until that returns false. A preemption comes just before a use of a name, a file or a
// lock that both actors use in some run, or before the sync of a directory in which such a name
// changed.
void for_each_interleaving(Runner& runner, const trace::FaultPlan& faults, unsigned preemptions,
                           const std::function<bool(LogRun)>& visit);

// The beginnings of one Runner's traces. Up to where a trace follows an earlier one, so do its
// crash states.
class Beginnings {
 public:
  // How many of its first events an earlier trace began with; none if that is all of them.
  std::optional<std::size_t> add(const trace::Trace& trace);

 private:
  std::unordered_set<std::uint64_t> hashes_;
};

}  // namespace walcrash::wal
