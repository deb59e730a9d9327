#include "walcrash/findings/repair.h"

#include <algorithm>

#include <fmt/core.h>

#include "walcrash/base/text.h"
#include "walcrash/findings/placement.h"
#include "walcrash/findings/shrink.h"
#include "walcrash/search/run_budget.h"

namespace walcrash::findings {
namespace {

struct Trial {
  bool cause_remains = false;
  bool others_remain = false;
  search::Coverage coverage;
};

Trial try_variant(search::SearchContext& original, const Explainer& explainer,
                  const search::Case& failing, search::Plan plan, const sim::Variant& variant) {
  const sim::EffectsPtr effects =
      sim::derive_effects(original.effects().catalog, explainer.model(), variant);
  search::SearchContext inquiry{
      {effects, original.states.workers()}, original.answers, original.judge, original.deadline};
  const Explainer repaired(explainer.story(), explainer.model(), *effects);
  const Cause cause = explainer.cause(failing);
  const search::RunBudget allowance(*original.answers, failing.lost.size());

  Trial trial;
  plan.shard.reset();
  plan.on_failures = [&](const search::Failures& failures) {
    for (const search::Case& each : failures.cases) {
      const auto has_cause = [&](const search::Case& which) {
        return std::ranges::includes(repaired.cause(which), cause);
      };
      // The case may fail for only some of its losses, and so for another cause.
      trial.cause_remains = has_cause(each) && has_cause(shrink(inquiry, each));
      if (trial.cause_remains) return false;
      trial.others_remain = true;
    }
    return true;
  };
  plan.on_class = [&, progress = plan.on_class](const search::Frontier& frontier,
                                                const search::Class& which,
                                                const sim::StateClass& choice) {
    if (progress) progress(frontier, which, choice);
    // Once another cause has shown, a trial can say no more than that.
    allowance.enforce(frontier, /*in_full_only=*/trial.others_remain);
  };
  trial.coverage = search::search(inquiry, plan);
  return trial;
}

std::string outcome_of(const Trial& trial, bool with_earlier) {
  const std::string_view with = with_earlier ? "With it and the repairs before it" : "With it";
  if (trial.others_remain) return fmt::format("{}, this finding is gone; others remain.", with);
  if (trial.coverage.end == search::Coverage::End::kComplete && !trial.coverage.skipped_states) {
    return fmt::format("{}, every crash state passes.", with);
  }
  return fmt::format("{}, all states with up to {} pass; not all others were tried.", with,
                     counted(trial.coverage.losses_below - 1, "loss", "losses"));
}

}  // namespace

std::optional<TriedRepair> find_repair(search::SearchContext& inquiry, const Explainer& explainer,
                                       const search::Case& failing, const search::Plan& plan,
                                       const std::vector<sim::AddedSync>& earlier) {
  for (Placement& placement : placements(explainer, failing)) {
    sim::Variant variant = inquiry.effects().variant;
    variant.added = earlier;
    variant.added.insert(variant.added.end(), placement.syncs.begin(), placement.syncs.end());
    const Trial trial = try_variant(inquiry, explainer, failing, plan, variant);
    const bool deep_enough = trial.coverage.end == search::Coverage::End::kComplete ||
                             trial.coverage.losses_below >
                                 std::min(failing.lost.size(), search::RunBudget::kLossesInFull);
    if (trial.cause_remains || !deep_enough) continue;
    result::Repair repair{std::move(placement.text), outcome_of(trial, !earlier.empty())};
    for (const sim::AddedSync& sync : placement.syncs) repair.after_calls.push_back(sync.events);
    return TriedRepair{std::move(repair), std::move(placement.syncs)};
  }
  return std::nullopt;
}

}  // namespace walcrash::findings
