// What follows from findings: accepting them, and repairing them.
#include <algorithm>

#include "oracle/checkers.h"
#include "walcrash/findings/repair.h"
#include "walcrash/findings/shrink.h"
#include "walcrash/search/search.h"

namespace walcrash::oracle {
namespace {

trace::Trace with_syncs(trace::Trace trace, std::vector<sim::AddedSync> syncs) {
  std::ranges::sort(syncs, std::greater());
  for (const auto& [events, inode] : syncs) {
    const auto at = id_at<trace::EventId>(events);
    for (trace::Event& event : trace.events) {
      auto* sync = std::get_if<trace::Sync>(&event.action);
      if (sync != nullptr && sync->began >= at) {
        sync->began = id_at<trace::EventId>(index_of(sync->began) + 1);
      }
    }
    trace.events.insert(trace.events.begin() + events, {trace::Sync{.inode = inode, .began = at}});
  }
  return trace;
}

}  // namespace

void check_accepted(const Case& given) {
  const Victim victim(given, given.truth, 9);
  explore::Options options{.sector = given.sector, .repair = false};
  result::Result result;
  // As a user does: accept what was reported, and run again.
  do {
    for (const result::Finding& finding : result.violations) {
      options.accepted.emplace(finding.fingerprint, "known");
    }
    result = explore::Prover(given.trace, victim.checks()).prove(given.model, options);
  } while (verdict_past_accepted(result) == result::Verdict::kViolation);

  for (const auto& [key, state] : given.truth.states) {
    const std::optional<std::string> failure = victim.failure(state);
    if (failure &&
        std::ranges::count(result.violations, *failure, &result::Finding::failure) == 0) {
      given.refute("another finding excuses the failure of\n{}", describe(state));
    }
  }
  const bool may_hide = std::ranges::any_of(result.violations, result::may_hide_others);
  if (may_hide != (verdict_past_accepted(result) == result::Verdict::kBounded)) {
    given.refute("past the accepted findings, it says {}",
                 verdict_name(verdict_past_accepted(result)));
  }
}

void check_repairs(const Case& given) {
  const Victim victim(given, given.truth, 10);
  const auto checker = victim.checks().make_checker();
  search::Answers answers(1, [&](const search::Question& question) {
    return search::CheckOutcome{search::ending_of(checker->run(0, question.state->view, {}), {})};
  });
  const search::Judge judge;
  const auto effects = sim::derive_effects(std::make_shared<sim::Catalog>(given.trace), given.model,
                                           {.sector = given.sector});
  search::SearchContext context{{effects, 1}, &answers, &judge};
  auto failures = search::Search(context, {}).next_failures(search::Rung::kAll);
  if (failures.empty()) return;
  findings::shrink(context, failures.front());
  if (failures.front().state.lost.empty()) return;

  const findings::TraceDescription description(*given.trace);
  findings::RepairTrials trials;
  const auto repair =
      trials.find(context, {description, given.model, *effects}, failures.front().state);
  if (!repair) return;
  const trace::Trace repaired = with_syncs(*given.trace, trials.earlier);
  const Enumeration truth = brute_force(repaired, given.model, given.sector, 10);
  if (truth.moments.size() != repaired.events.size() + 1) return;
  if (victim.fails(truth) == repair->outcome.ends_with("every crash state passes.")) {
    given.refute("of the repair \"{}\" it says: {}", repair->text, repair->outcome);
  }
}

}  // namespace walcrash::oracle
