// Says whether an outcome keeps the promises that were made before a crash point.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "walcrash/search/answers.h"

namespace walcrash::search {

// The two moments between which `promises` promises have been made, as numbers of events: just
// after the last one, or the start; and just before the next, or the trace's end. An observer sees
// the same marks at both as after a crash between them.
std::array<std::size_t, 2> ends_of_stretch(const sim::Catalog& catalog, std::size_t promises);

class Judge {
 public:
  // For checks, which judge for themselves.
  Judge() = default;
  // For observers: asks each for its observation at each promise.
  Judge(Answers& answers, const sim::EffectsPtr& effects, bool allow_rollback, unsigned jobs,
        Deadline deadline);

  // The ending that breaks a promise, or null.
  const Ending* objection(std::size_t check, const sim::CrashPoint& point,
                          const Outcome& outcome) const;

 private:
  struct Observed {
    std::vector<Ending> at;                                   // at each end of each stretch
    std::unordered_map<std::uint64_t, std::size_t> first_at;  // by observation
  };

  bool allows(std::size_t check, std::size_t promise, const Ending& ending) const;

  std::vector<Observed> observed_;  // by check
  bool allow_rollback_ = false;
};

}  // namespace walcrash::search
