#include "walcrash/findings/finding.h"

#include <algorithm>

#include <fmt/core.h>

#include "walcrash/base/hash.h"
#include "walcrash/findings/placement.h"
#include "walcrash/search/checker_validation.h"
#include "walcrash/sim/state/state_name.h"

namespace walcrash::findings {
namespace {

// A failure that was found in time is worth reporting after the time is up.
search::Question without_deadline(search::Question question) {
  question.deadline = {};
  return question;
}

std::string cause_of(const Explainer& explainer, const search::Case& failing,
                     const search::Ending* ending) {
  std::string cause = cause_text(explainer.cause(failing));
  if (ending == nullptr || !ending->recrash) return cause;
  // The first crash only sets the scene for a fault of the recovery.
  return "in the recovery, " + ending->recrash->cause;
}

void list_calls(const sim::StateClass& choice, result::Finding& finding) {
  std::map<std::uint32_t, bool> whole;
  for (const sim::EffectId id : choice.in_flight()) {
    const std::uint32_t number = index_of(choice.effects().effects[id].event) + 1;
    whole.try_emplace(number, true).first->second &= choice.in_member(id);
  }
  for (const auto& [number, kept] : whole) {
    (kept ? finding.surviving_calls : finding.lost_calls).push_back(number);
  }
}

std::vector<std::string> expected_outputs(search::SearchContext& inquiry,
                                          const search::Case& failing) {
  std::vector<std::string> outputs;
  const sim::Effects& all = inquiry.effects();
  for (const std::size_t events : search::ends_of_stretch(*all.catalog, failing.point.promises)) {
    const search::Case intact{failing.check, all.point_after(events)};
    const search::Ending ending =
        inquiry.answers->run(without_deadline(inquiry.pose(intact))).first;
    if (ending.ok && std::ranges::count(outputs, ending.answer->output) == 0) {
      outputs.push_back(ending.answer->output);
    }
  }
  return outputs;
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
               const search::Case& failing, result::Finding& finding) {
  if (const auto race = race_hint(explainer, failing)) finding.hints.push_back(*race);
  const auto abandoned = [&](sim::EffectId id) {
    return explainer.effects().effects[id].abandoned;
  };
  if (std::ranges::any_of(failing.lost, abandoned)) {
    finding.hints.emplace_back(
        "A sync that failed cannot be retried: stop, or write the data again before the next one.");
  }
  if (!finding.lost.empty()) return;
  finding.hints.emplace_back(
      checks.observe
          ? "Nothing is lost here, so no sync can help. If this state is a good one, the workload "
            "commits more than once between two promises: print a mark after each commit."
          : "Nothing is lost here, so no sync can help: the workload passes through a bad state, "
            "or promises what it has not yet written. Print a mark after each commit, not before.");
}

}  // namespace

std::string full_cause(search::SearchContext& inquiry, const Explainer& explainer,
                       const search::Case& failing) {
  const search::Outcome outcome = inquiry.answers->get(without_deadline(inquiry.pose(failing)));
  return cause_of(explainer, failing,
                  inquiry.judge->objection(failing.check, failing.point, outcome));
}

result::Finding confirm(search::SearchContext& inquiry, const Explainer& explainer,
                        const search::Checks& checks, const search::Case& failing) {
  const search::Question question = without_deadline(inquiry.pose(failing));
  const search::Outcome outcome = inquiry.answers->run(question);
  const search::Ending* ending = inquiry.judge->objection(failing.check, failing.point, outcome);
  // An observer that prints something new each time would fail again too.
  const auto agrees = [&](const search::Outcome& other) {
    return outcome.first.same_as(other.first);
  };
  if (ending == nullptr || !agrees(inquiry.answers->get(question)) ||
      (checks.spot_check && !agrees(inquiry.answers->run(question)))) {
    search::fail_unrepeatable(checks.names[failing.check], outcome.first);
  }

  const sim::Effects& all = inquiry.effects();
  const sim::CrashPoint& point = failing.point;
  result::Finding finding{
      .cause = cause_of(explainer, failing, ending),
      .crash = explainer.story().crash(all, point),
      .calls_before = point.events,
      .lost = explainer.losses(failing),
      .check = checks.names[failing.check],
      .output = ending->answer->output,
      .failure = ending->ok ? "its output matches neither the last promise nor the next"
                            : ending->answer->failure,
      .state = sim::StateName{all.variant, point.events, point.moment, failing.lost}.text()};
  finding.fingerprint = fmt::format("{:012x}", hash_bytes(finding.cause) >> 16U);
  if (point.promises > 0) {
    finding.last_promise = explainer.story().call(all.catalog->promises[point.promises - 1]);
  }
  list_calls(question.state->choice, finding);
  if (ending->recrash) add_recrash(*ending->recrash, finding);
  add_hints(explainer, checks, failing, finding);
  if (checks.observe) finding.expected = expected_outputs(inquiry, failing);
  return finding;
}

}  // namespace walcrash::findings
