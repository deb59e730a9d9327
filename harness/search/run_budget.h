// The effort for a search that is no part of a proof, so that a trace too large to prove still gets
// its violation soon.
#pragma once

#include <algorithm>
#include <cstdint>

#include "walcrash/search/frontier.h"

namespace walcrash::search {

class RunBudget {
 public:
  static constexpr std::size_t kLossesInFull = 2;

  // States with up to `losses` losses, if that is few, are covered whatever it takes. The others
  // get a little more than the checker runs so far.
  RunBudget(const Answers& answers, std::size_t losses)
      : answers_(&answers),
        in_full_(std::min(losses, kLossesInFull)),
        last_run_((2 * answers.runs()) + kExtraRuns) {}

  // Throws OutOfTime once it is used up.
  void enforce(const Frontier& frontier, bool in_full_only = false) const {
    if (frontier.departures() > in_full_ &&
        (in_full_only || answers_->runs() > last_run_ || frontier.explored() > kExtraClasses)) {
      throw OutOfTime();
    }
  }

 private:
  static constexpr std::uint64_t kExtraRuns = 200;
  static constexpr std::uint64_t kExtraClasses = 200'000;

  const Answers* answers_;
  std::size_t in_full_;
  std::uint64_t last_run_;
};

}  // namespace walcrash::search
