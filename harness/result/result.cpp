#include "walcrash/result/result.h"

#include <algorithm>

namespace walcrash::result {
namespace {

Verdict verdict_without_findings(const Scope& scope) {
  if (scope.covered < std::max(scope.cover, Rung::kPlug) || !scope.limits.empty()) {
    return Verdict::kBounded;
  }
  return scope.cover == Rung::kAll ? Verdict::kProved : Verdict::kCovered;
}

}  // namespace

void decide(Result& result) {
  result.verdict =
      result.violations.empty() ? verdict_without_findings(result.scope) : Verdict::kViolation;
}

Verdict verdict_past_accepted(const Result& result) {
  const auto is_new = [](const Finding& finding) { return !finding.accepted; };
  if (std::ranges::any_of(result.violations, is_new)) return Verdict::kViolation;
  return verdict_without_findings(result.scope);
}

void add_limit(Result& result, const Limit& limit) {
  if (std::ranges::count(result.scope.limits, limit) == 0) result.scope.limits.push_back(limit);
  decide(result);
}

bool may_hide_others(const Finding& finding) {
  return finding.lost.empty() || finding.cause.starts_with(kInRecovery);
}

Limit hidden_faults_limit() {
  return {Limit::Kind::kGap,
          "A known finding loses nothing, or is in the recovery, so its check can show no other "
          "fault in the same place. Fix it, or give each promise a check of its own."};
}

Verdict worst(std::span<const Result> results) {
  if (results.empty()) return Verdict::kBounded;
  return std::ranges::max_element(results, {}, &Result::verdict)->verdict;
}

Rung passing_cover(const Result& result) {
  const auto is_gap = [](const Limit& limit) { return limit.kind != Limit::Kind::kSearch; };
  if (verdict_past_accepted(result) == Verdict::kViolation ||
      std::ranges::any_of(result.scope.limits, is_gap)) {
    return Rung::kNone;
  }
  return result.scope.covered;
}

}  // namespace walcrash::result
