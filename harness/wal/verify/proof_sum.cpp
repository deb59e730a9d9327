#include "walcrash/wal/verify/proof_sum.h"

#include <algorithm>

namespace walcrash::wal {

using result::Verdict;

bool ProofSum::ends_search(const result::Result& result) const {
  return !keep_going_ && result::verdict_past_accepted(result) == Verdict::kViolation;
}

void ProofSum::add(const LogRun& run, const trace::FaultPlan& faults, result::Result result) {
  finished_ = ends_search(result);
  if (runs_++ == 0) total_.scope = result.scope;
  total_.crash_points += result.crash_points;
  total_.checker_runs += result.checker_runs;
  total_.classes += result.classes;
  total_.seconds += result.seconds;
  total_.scope.covered = std::min(total_.scope.covered, result.scope.covered);
  for (const result::Limit& limit : result.scope.limits) {
    // Each run words its own; a few say enough.
    constexpr std::ptrdiff_t kMostLimits = 4;
    if (std::ranges::count(total_.scope.limits, limit.kind, &result::Limit::kind) < kMostLimits)
      add_limit(total_, limit);
  }
  decide(total_);

  bool is_new = false;
  for (const result::Finding& finding : result.violations) {
    if (fingerprints_.insert(finding.fingerprint).second) is_new = true;
  }
  if (is_new || finished_) failing_runs_.push_back({run, faults, std::move(result)});
}

void ProofSum::give_totals(result::Result& result) const {
  result.crash_points = total_.crash_points;
  result.checker_runs = total_.checker_runs;
  result.classes = total_.classes;
  result.seconds = total_.seconds;
  result.scope.covered = total_.scope.covered;
  result.scope.limits = total_.scope.limits;
  decide(result);
}

void ProofSum::cut_short(std::string why) {
  total_.scope.covered = result::Rung::kNone;
  result::add_limit(total_, {result::Limit::Kind::kSearch, std::move(why)});
}

}  // namespace walcrash::wal
