// The times of one thing, and whether two things differ by more than their noise.
#pragma once

#include <algorithm>
#include <vector>

namespace walcrash::result {

struct Timing {
  std::vector<double> seconds;  // sorted

  void add(double one) { seconds.insert(std::ranges::upper_bound(seconds, one), one); }
  // These need a time.
  double median() const {
    return (seconds[seconds.size() / 2] + seconds[(seconds.size() - 1) / 2]) / 2;
  }
  double spread() const { return seconds.back() - seconds.front(); }
};

// Mann and Whitney's test: of all pairs of times, `a` must win so many that chance alone would do
// it about once in a hundred. That takes four times of each. It must also win by a hundredth.
bool is_faster(const Timing& a, const Timing& b);

}  // namespace walcrash::result
