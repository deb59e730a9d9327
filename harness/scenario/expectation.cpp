#include "walcrash/scenario/expectation.h"

#include <algorithm>

namespace walcrash::scenario {

using result::Verdict;

Verdict verdict_of(const Outcome& outcome) {
  if (outcome.results.empty() || outcome.strict || outcome.expect == Verdict::kViolation) {
    return result::worst(outcome.results);
  }
  Verdict worst = Verdict::kProved;
  for (const result::Result& result : outcome.results) {
    worst = std::max(worst, result::verdict_past_accepted(result));
  }
  return worst;
}

Standing standing_of(const Outcome& outcome) {
  if (outcome.error) return Standing::kError;
  const Verdict verdict = verdict_of(outcome);
  if (verdict == outcome.expect) return Standing::kAsExpected;
  if (verdict == Verdict::kBounded) return Standing::kUndecided;
  const bool better = verdict == Verdict::kProved && outcome.expect == Verdict::kBounded;
  return better ? Standing::kAsExpected : Standing::kUnexpected;
}

int exit_code(std::span<const Outcome> outcomes) {
  Standing worst = Standing::kAsExpected;
  for (const Outcome& outcome : outcomes) worst = std::max(worst, standing_of(outcome));
  switch (worst) {
    case Standing::kAsExpected: return 0;
    case Standing::kUndecided: return result::exit_code(Verdict::kBounded);
    case Standing::kUnexpected: return result::exit_code(Verdict::kViolation);
    case Standing::kError: break;
  }
  return 2;
}

}  // namespace walcrash::scenario
