#include "walcrash/wal/verify/tally.h"

#include <algorithm>

namespace walcrash::wal {

using result::Verdict;

bool Tally::ends_search(const result::Result& result) const {
  return !keep_going_ && result::verdict_past_accepted(result) == Verdict::kViolation;
}

void Tally::add(const Run& run, const trace::FaultPlan& faults, result::Result result) {
  finished_ = ends_search(result);
  if (runs_++ == 0) total_.scope = result.scope;
  total_.crash_points += result.crash_points;
  total_.checker_runs += result.checker_runs;
  total_.classes += result.classes;
  total_.seconds += result.seconds;
  if (result.verdict == Verdict::kBounded) total_.verdict = Verdict::kBounded;
  for (const std::string& limit : result.scope.limits) add_limit(limit);

  bool is_new = false;
  for (const result::Finding& finding : result.violations) {
    if (fingerprints_.insert(finding.fingerprint).second) is_new = true;
  }
  if (is_new || finished_) witnesses_.push_back({run, faults, std::move(result)});
}

void Tally::add_limit(const std::string& sentence) {
  // Each run words its own; a few say enough.
  constexpr std::size_t kMostLimits = 4;
  total_.verdict = Verdict::kBounded;
  std::vector<std::string>& limits = total_.scope.limits;
  if (limits.size() < kMostLimits && std::ranges::find(limits, sentence) == limits.end()) {
    limits.push_back(sentence);
  }
}

}  // namespace walcrash::wal
