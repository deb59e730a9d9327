#include "walcrash/result/standing.h"

#include <algorithm>
#include <array>

namespace walcrash::result {
namespace {

Standing standing_of(Verdict verdict, Verdict expected) {
  if (expected == Verdict::kViolation ? verdict == expected : verdict <= expected) {
    return Standing::kAsExpected;
  }
  const bool complete = verdict == Verdict::kProved || verdict == Verdict::kViolation;
  return complete ? Standing::kUnexpected : Standing::kUndecided;
}

}  // namespace

Verdict worst_past_accepted(std::span<const Result> results) {
  if (results.empty()) return Verdict::kBounded;
  return verdict_past_accepted(*std::ranges::max_element(results, {}, verdict_past_accepted));
}

Verdict verdict_of(const ScenarioResult& scenario) {
  const bool all_count = scenario.strict || scenario.expect == Verdict::kViolation;
  return all_count ? worst(scenario.results) : worst_past_accepted(scenario.results);
}

Verdict expected_verdict(const ScenarioResult& scenario) {
  return scenario.expect.value_or(scenario.cover == Rung::kAll ? Verdict::kProved
                                                               : Verdict::kCovered);
}

Standing standing_of(const ScenarioResult& scenario) {
  if (scenario.error) return Standing::kError;
  if (scenario.finding && verdict_of(scenario) == Verdict::kViolation) {
    const bool has_it = std::ranges::any_of(scenario.results, [](const Result& result) {
      return std::ranges::any_of(
          result.violations, [](const Finding& one) { return one.accepted == kExpectedFinding; });
    });
    if (!has_it || worst_past_accepted(scenario.results) == Verdict::kViolation)
      return Standing::kUnexpected;
  }
  return standing_of(verdict_of(scenario), expected_verdict(scenario));
}

Standing standing_of(const MatrixEntry& entry) {
  return standing_of(entry.result.verdict, entry.expected.value_or(entry.result.verdict));
}

int exit_code(Standing standing) {
  const std::array codes{0, exit_code(Verdict::kBounded), exit_code(Verdict::kViolation),
                         kErrorExitCode};
  return codes.at(static_cast<std::size_t>(standing));
}

Rung passing_cover(std::span<const Result> results) {
  Rung rung = Rung::kAll;
  for (const Result& result : results) rung = std::min(rung, passing_cover(result));
  return rung;
}

Rung passing_cover(std::span<const ScenarioResult> scenarios) {
  Rung rung = Rung::kAll;
  for (const ScenarioResult& scenario : scenarios) {
    // A lower rung is no proof, and need not find a violation that a higher one did.
    if (scenario.error || scenario.expect == Verdict::kProved ||
        scenario.expect == Verdict::kViolation || verdict_of(scenario) == Verdict::kViolation) {
      return Rung::kNone;
    }
    rung = std::min(rung, passing_cover(scenario.results));
  }
  return rung;
}

}  // namespace walcrash::result
