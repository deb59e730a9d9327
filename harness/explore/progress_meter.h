// Tells the caller's watchers how a search is doing.
#pragma once

#include <mutex>
#include <string_view>

#include "walcrash/explore/prover.h"
#include "walcrash/search/answers.h"
#include "walcrash/search/plan.h"

namespace walcrash::explore {

class ProgressMeter {
 public:
  ProgressMeter(const Options& options, std::string_view model, const search::Answers& answers)
      : options_(&options), progress_{.model = model}, answers_(&answers) {}

  // Sets the plan's watchers. `phase` must outlive the search.
  void watch(search::Plan& plan, std::string_view phase);

 private:
  void show(std::string_view phase, result::Rung rung, double share);

  const Options* options_;
  std::mutex mutex_;
  Progress progress_;
  const search::Answers* answers_;
  Stopwatch in_rung_;
};

}  // namespace walcrash::explore
