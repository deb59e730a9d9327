// The processes that outlive the workload's own.
#pragma once

#include <cstddef>

#include "walcrash/record/recorder.h"

namespace walcrash::record {

// Made when the workload's own process has ended.
class Stragglers {
 public:
  // Kills them if their time is over, and notes in the trace what that may have cut short.
  bool cut_off(Recorder& recorder);

 private:
  static constexpr double kIdleSeconds = 3;
  static constexpr double kLongestSeconds = 10;

  Deadline idle_ = Deadline::after(kIdleSeconds);
  Deadline longest_ = Deadline::after(kLongestSeconds);
  std::size_t events_ = 0;
};

}  // namespace walcrash::record
