#include "walcrash/search/order/root_classes.h"

#include <algorithm>

namespace walcrash::search {
namespace {

std::uint32_t first_point_for(const sim::Effects& effects, std::size_t event) {
  const auto first = std::ranges::lower_bound(effects.points, event, {}, &sim::CrashPoint::events);
  return static_cast<std::uint32_t>(first - effects.points.begin());
}

std::uint32_t end_point_for(const sim::Effects& effects, std::optional<std::size_t> events) {
  if (!events) return effects.points.size();
  const auto end = std::ranges::upper_bound(effects.points, *events, {}, &sim::CrashPoint::events);
  return static_cast<std::uint32_t>(end - effects.points.begin());
}

}  // namespace

RootClasses::RootClasses(const sim::Effects& effects, std::size_t checks, const Plan& plan)
    : effects_(&effects),
      first_point_(first_point_for(effects, plan.from_event)),
      points_(std::max(end_point_for(effects, plan.to_event), first_point_) - first_point_),
      checks_(checks),
      settled_(points_ * checks) {}

ClassPath RootClasses::at(std::size_t number, sim::Fate default_fate) const {
  return {static_cast<std::uint32_t>(number % checks_),
          first_point_ + static_cast<std::uint32_t>(number / checks_), default_fate};
}

}  // namespace walcrash::search
