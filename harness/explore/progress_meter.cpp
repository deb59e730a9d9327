#include "walcrash/explore/progress_meter.h"

#include <fmt/format.h>

#include "walcrash/explore/coverage_text.h"

namespace walcrash::explore {

void ProgressMeter::watch(search::Plan& plan, std::string_view phase) {
  if (options_->announce) {
    plan.on_too_large = [this](const search::Estimate& estimate) {
      options_->announce(fmt::format(
          "Under {}, the rung edges is done, where --cover edges would have ended. {} The search "
          "goes on, with random states beside it.",
          progress_.model, estimate_text(estimate)));
    };
  }
  if (!options_->progress) return;
  plan.on_class = [this, phase](result::Rung rung, double share, const auto&, const auto&) {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) show(phase, rung, share);
  };
}

void ProgressMeter::show(std::string_view phase, result::Rung rung, double share) {
  if (phase != progress_.phase || rung != progress_.rung || share == 0) in_rung_ = {};
  progress_ = {progress_.model, phase, rung, share, std::nullopt, answers_->runs()};
  if (share > 0) {
    progress_.seconds_left = std::min(in_rung_.seconds() * (1 - share) / share,
                                      std::max(options_->deadline.seconds_left(), 0.0));
  }
  options_->progress(progress_);
}

}  // namespace walcrash::explore
