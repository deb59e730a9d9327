#include "walcrash/findings/finding.h"

#include <algorithm>

#include <fmt/format.h>

#include "walcrash/base/text.h"
#include "walcrash/findings/bad_step.h"
#include "walcrash/findings/repair_candidates.h"
#include "walcrash/findings/trace_description.h"
#include "walcrash/search/checker_validation.h"
#include "walcrash/sim/state/state_name.h"

namespace walcrash::findings {
namespace {

void list_calls(const sim::StateClass& state_class, result::Finding& finding) {
  std::map<std::uint32_t, bool> whole;
  for (const sim::EffectId id : state_class.in_flight()) {
    const std::uint32_t number = index_of(state_class.effects().effects[id].event) + 1;
    whole.try_emplace(number, true).first->second &= state_class.in_member(id);
  }
  for (const auto& [number, kept] : whole) {
    (kept ? finding.surviving_calls : finding.lost_calls).push_back(number);
  }
}

// As many as there is time for.
std::vector<std::string> expected_outputs(const search::Judge& judge,
                                          const search::Question& question) {
  std::vector<std::string> outputs;
  try {
    for (const auto& [expectations, events] : judge.expected_at(question)) {
      const search::Ending ending = expectations->intact_in_full(question, events);
      if (ending.ok && std::ranges::count(outputs, ending.answer->output) == 0) {
        outputs.push_back(ending.answer->output);
      }
    }
  } catch (const search::OutOfTime&) {  // NOLINT(bugprone-empty-catch): the finding stands
  }
  return outputs;
}

// An observer that prints something new each time would fail again too, and so may a check that
// fails now and then. So the outcome must be the remembered one, and come a third time.
bool is_repeated(search::SearchContext& context, const search::Checks& checks,
                 const search::Question& question, const search::Ending& ending) {
  try {
    if (!ending.same_as(context.answers->get(question).first)) return false;
    return !checks.spot_check || ending.answer->hung ||
           ending.same_as(context.answers->run(question).first);
  } catch (const search::OutOfTime&) {
    return true;
  }
}

void add_recrash(const search::Recrash& recrash, result::Finding& finding) {
  finding.crash += "; then again in the recovery, " + recrash.crash;
  for (result::Loss loss : recrash.lost) {
    loss.call.text += ", in the recovery";
    finding.lost.push_back(std::move(loss));
  }
  finding.hints.emplace_back(
      "The state passes if its recovery is not interrupted. The recovery's calls are counted from "
      "its own start, and the replayed state is that of the first crash.");
}

void add_hints(const Explainer& explainer, const search::Checks& checks,
               const search::CheckedState& failing, result::Finding& finding) {
  if (const auto race = race_hint(explainer, failing)) finding.hints.push_back(*race);
  if (const auto failed = ignored_error(explainer, failing)) {
    const bool was_made =
        std::holds_alternative<trace::Sync>(explainer.effects().trace().events[*failed].action);
    finding.hints.push_back(fmt::format(
        "The workload goes on after {}. {}", explainer.description().cite(*failed),
        was_made
            ? "A sync that failed cannot be retried: stop, or write the data again before the next "
              "one."
            : "Whoever goes on must notice that, and sync what was left before it promises more."));
  }
  if (!finding.lost.empty()) return;
  const auto& faults = explainer.effects().catalog->faults;
  if (!faults.empty() && index_of(faults.front()) < failing.point.events) {
    finding.hints.push_back(
        "Nothing is lost here, so no sync can help. See what the workload does after " +
        explainer.description().cite(faults.front()) + ".");
    return;
  }
  finding.hints.emplace_back(
      checks.observe
          ? "Nothing is lost here, so no sync can help. If this state is a good one, the workload "
            "commits more than once between two promises: print a mark after each commit."
          : "Nothing is lost here, so no sync can help: the workload passes through a bad state, "
            "or promises what it has not yet written. Print a mark after each commit, not before.");
}

}  // namespace

result::Finding confirm(search::SearchContext& context, const Explainer& explainer,
                        const search::Checks& checks, const search::Failure& failure,
                        bool whatever_the_time) {
  const search::CheckedState& failing = failure.state;
  const search::Question question = context.pose(failing);
  search::Question again = question;
  if (whatever_the_time) again.deadline = {};
  const search::CheckOutcome outcome = context.answers->run(again);
  const auto objection = context.judge->objection(again, outcome);
  if (!objection || !is_repeated(context, checks, question, outcome.first)) {
    search::fail_inconsistent(context, again, checks.names[failing.check], outcome.first);
  }

  const search::Ending* ending = objection->ending;
  const sim::Effects& all = context.effects();
  const sim::CrashPoint& point = failing.point;
  result::Finding finding{
      .crash = explainer.description().crash(all, point),
      .calls_before = point.events,
      .lost = explainer.losses(failing),
      .check = checks.names[failing.check],
      .output = ending->answer->output,
      .failure = ending->ok ? "its output matches neither the last promise nor the next"
                            : ending->answer->failure,
      .state = sim::StateName{all.variant, point.events, point.moment, failing.lost}.text()};
  if (!objection->reason.empty()) {
    finding.output += objection->reason;
    finding.failure = lines_of(objection->reason).back();
  }
  if (point.promises > 0) {
    finding.last_promise = explainer.description().call(all.catalog->promises[point.promises - 1]);
  }
  if (const auto windows = windows_in(all.trace(), point.events); !windows.empty()) {
    finding.schedule = windows.front();
  }
  list_calls(question.state->state_class, finding);
  if (ending->recrash) add_recrash(*ending->recrash, finding);
  add_hints(explainer, checks, failing, finding);
  finding.expected = expected_outputs(*context.judge, question);
  return finding;
}

}  // namespace walcrash::findings
