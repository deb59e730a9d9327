#include "walcrash/result/review.h"

#include <algorithm>
#include <array>

namespace walcrash::result {

std::string_view status_name(FindingChange::Status status) {
  constexpr std::array<std::string_view, 4> kNames{"new", "fixed", "unchanged", "not reached"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::size_t count_findings(const Review& review, FindingChange::Status status) {
  std::ptrdiff_t count = 0;
  for (const ScenarioReview& scenario : review.scenarios) {
    count += std::ranges::count(scenario.findings, status, &FindingChange::status);
  }
  return static_cast<std::size_t>(count);
}

std::size_t count_errors(const Review& review) {
  return static_cast<std::size_t>(std::ranges::count_if(
      review.scenarios, [](const ScenarioReview& scenario) { return scenario.error.has_value(); }));
}

Verdict verdict_of(const Review& review) {
  if (count_findings(review, FindingChange::Status::kNew) > 0) return Verdict::kViolation;
  Verdict worst = Verdict::kProved;
  for (const ScenarioReview& scenario : review.scenarios) {
    if (!scenario.error) worst = std::max(worst, scenario.coverage);
  }
  return worst;
}

}  // namespace walcrash::result
