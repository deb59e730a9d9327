#include "walcrash/result/timing.h"

#include <cmath>

namespace walcrash::result {

bool is_faster(const Timing& a, const Timing& b) {
  constexpr double kDeviations = 2.3;
  constexpr double kLeastGain = 0.01;
  if (a.seconds.empty() || b.seconds.empty()) return false;
  double wins = 0;
  for (const double one : a.seconds) {
    wins += static_cast<double>(b.seconds.end() - std::ranges::upper_bound(b.seconds, one));
  }
  const auto n = static_cast<double>(a.seconds.size());
  const auto m = static_cast<double>(b.seconds.size());
  return wins - (n * m / 2) >= kDeviations * std::sqrt(n * m * (n + m + 1) / 12) &&
         a.median() < b.median() * (1 - kLeastGain);
}

}  // namespace walcrash::result
