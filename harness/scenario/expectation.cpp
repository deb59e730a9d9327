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

Verdict expected_verdict(const Outcome& outcome) {
  return outcome.expect.value_or(outcome.cover == result::Rung::kAll ? Verdict::kProved
                                                                     : Verdict::kCovered);
}

Standing standing_of(const Outcome& outcome) {
  if (outcome.error) return Standing::kError;
  const Verdict verdict = verdict_of(outcome);
  const Verdict expected = expected_verdict(outcome);
  if (expected == Verdict::kViolation ? verdict == expected : verdict <= expected) {
    return Standing::kAsExpected;
  }
  const bool complete = verdict == Verdict::kProved || verdict == Verdict::kViolation;
  return complete ? Standing::kUnexpected : Standing::kUndecided;
}

result::Rung passing_cover(std::span<const Outcome> outcomes) {
  result::Rung rung = result::Rung::kAll;
  for (const Outcome& outcome : outcomes) {
    // A lower rung is no proof, and need not find a violation that a higher one did.
    if (outcome.error || outcome.expect == Verdict::kProved ||
        verdict_of(outcome) == Verdict::kViolation || outcome.expect == Verdict::kViolation) {
      return result::Rung::kNone;
    }
    for (const result::Result& result : outcome.results)
      rung = std::min(rung, passing_cover(result));
  }
  return rung;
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
