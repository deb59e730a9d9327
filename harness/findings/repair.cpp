#include "walcrash/findings/repair.h"

#include <algorithm>

#include <fmt/format.h>

#include "walcrash/findings/identity.h"
#include "walcrash/findings/repair_candidates.h"
#include "walcrash/findings/shrink.h"
#include "walcrash/search/search.h"

namespace walcrash::findings {
namespace {

using search::Rung;

// The search of the whole trace with a repair gets as much as the search before it, and this.
constexpr std::uint64_t kExtraRuns = 200;
constexpr double kExtraSeconds = 5;

// The trace with some syncs added.
class RepairedTrace {
 public:
  RepairedTrace(const search::SearchContext& original, const Explainer& explainer,
                const sim::Variant& variant, Cause cause, bool allows_tears)
      : context{{sim::derive_effects(original.effects().catalog, explainer.model(), variant),
                 original.states.workers()},
                original.answers,
                original.judge},
        explainer_(explainer.description(), explainer.model(), context.effects()),
        cause_(std::move(cause)),
        allows_tears_(allows_tears) {}

  // Returns the rung that was finished, or none if the cause remains.
  std::optional<Rung> search(const search::Plan& plan, Rung top) {
    search::Search search(context, plan);
    try {
      while (true) {
        // Once another cause has shown, a trial can say no more than that.
        auto failures = search.next_failures(others_remain ? std::min(top, Rung::kEdges) : top);
        if (failures.empty()) break;
        if (std::ranges::any_of(failures, [&](auto& each) { return has_cause(each); })) return {};
        others_remain = true;
      }
    } catch (const search::OutOfTime&) {  // NOLINT(bugprone-empty-catch): the coverage tells
    }
    return search.coverage().covered;
  }

  search::SearchContext context;
  bool others_remain = false;

 private:
  // The state may fail for only some of its losses, and so for another cause.
  bool has_cause(search::Failure& failure) {
    shrink(context, failure);
    if (allows_tears_ && !breaks_promise(context.effects(), failure.state)) return false;
    return std::ranges::includes(explainer_.cause(failure.state), cause_);
  }

  Explainer explainer_;
  Cause cause_;
  bool allows_tears_;
};

// From the first lost call until the sync that follows the last: where a sync that comes too late
// leaves the fault open.
search::Plan around_losses(search::Plan plan, const sim::Effects& all,
                           const search::CheckedState& failing,
                           const std::vector<sim::AddedSync>& syncs) {
  plan.from_event = index_of(all.effects[failing.lost.front()].event);
  const auto sync = std::ranges::upper_bound(
      syncs, index_of(all.effects[failing.lost.back()].event), {}, &sim::AddedSync::events);
  plan.to_event = sync == syncs.end() ? failing.point.events : sync->events;
  return plan;
}

std::string outcome_of(Rung covered, bool others_remain, bool with_earlier) {
  const std::string_view with = with_earlier ? "With it and the repairs before it" : "With it";
  if (others_remain) return fmt::format("{}, this finding is gone; others remain.", with);
  if (covered == Rung::kAll) return fmt::format("{}, every crash state passes.", with);
  if (covered == Rung::kNone) {
    return fmt::format("{}, the crashes around the lost call pass; not all others were tried.",
                       with);
  }
  return fmt::format("{}, the states of the rung {} pass; not all others were tried.", with,
                     rung_name(covered));
}

}  // namespace

std::optional<result::Repair> RepairTrials::find(const search::SearchContext& context,
                                                 const Explainer& explainer,
                                                 const search::CheckedState& failing) {
  plan.shard.reset();
  plan.estimates = false;
  auto repair = find(context, explainer, failing, /*allows_tears=*/false);
  if (repair || !breaks_promise(context.effects(), failing)) return repair;
  return find(context, explainer, failing, /*allows_tears=*/true);
}

std::optional<result::Repair> RepairTrials::find(const search::SearchContext& context,
                                                 const Explainer& explainer,
                                                 const search::CheckedState& failing,
                                                 bool allows_tears) {
  const Deadline end = deadline.or_sooner(context.deadline);
  for (RepairCandidate& candidate : repair_candidates(explainer, failing)) {
    if (end.passed()) throw search::OutOfTime();
    sim::Variant variant = context.effects().variant;
    variant.added = earlier;
    std::ranges::copy(candidate.syncs, std::back_inserter(variant.added));
    RepairedTrace trace(context, explainer, variant, explainer.cause(failing), allows_tears);

    trace.context.deadline = end;
    if (!trace.search(around_losses(plan, context.effects(), failing, candidate.syncs),
                      Rung::kEdges)) {
      continue;
    }
    if (end.passed()) throw search::OutOfTime();
    trace.context.deadline = end.or_sooner(Deadline::after(search_seconds + kExtraSeconds));
    trace.context.run_budget = (2 * context.answers->runs()) + kExtraRuns;
    const std::optional<Rung> covered = trace.search(plan, rung);
    if (!covered) continue;

    result::Repair repair{std::move(candidate.text),
                          outcome_of(*covered, trace.others_remain, !earlier.empty())};
    for (const sim::AddedSync& sync : candidate.syncs) repair.after_calls.push_back(sync.events);
    earlier = std::move(variant.added);
    return repair;
  }
  return std::nullopt;
}

}  // namespace walcrash::findings
