// The report of `vet`.
#include <array>

#include "walcrash/report/verbs/report.h"
#include "walcrash/report/vet.h"

namespace walcrash::report {
namespace {

template <typename T>
Json both(const result::Builds<T>& values) {
  return {{"baseline", values.baseline}, {"patched", values.patched}};
}

Json changes_json(const result::Review& review, result::FindingChange::Status status) {
  Json list = Json::array();
  for (const result::ScenarioReview& scenario : review.scenarios) {
    for (const result::FindingChange& change : scenario.findings) {
      if (change.status != status) continue;
      list.emplace_back(json(change.finding))
          .update({{"scenario", scenario.name}, {"run", change.run}, {"models", change.models}});
    }
  }
  return list;
}

Json review_json(const result::ScenarioReview& scenario) {
  constexpr std::array<std::string_view, 4> kSides{"both", "baseline", "patched", "gap"};
  if (scenario.error) return {{"name", scenario.name}, {"error", *scenario.error}};
  Json::array_t verdicts;
  for (const auto& [model, verdict] : scenario.verdicts) {
    verdicts.push_back({{"model", model},
                        {"baseline", verdict_name(verdict.baseline)},
                        {"patched", verdict_name(verdict.patched)}});
  }
  Json::array_t counts;
  for (const auto& [call, count] : scenario.counts) counts.emplace_back(both(count))["call"] = call;
  Json::array_t sequence;
  for (const auto& [side, line] : scenario.sequence) {
    sequence.push_back({{"side", kSides.at(static_cast<std::size_t>(side))}, {"calls", line}});
  }
  const auto timing = [](const result::Timing& one) {
    return Json{{"seconds", one.seconds}, {"median", one.median()}, {"spread", one.spread()}};
  };
  Json times;
  if (scenario.times) {
    times = both<Json>({timing(scenario.times->baseline), timing(scenario.times->patched)});
    times["patch_is"] = speed_text(*scenario.times);
  }
  return {{"name", scenario.name},
          {"cover", rung_name(scenario.cover)},
          {"settings", scenario.settings},
          {"times", times},
          {"verdicts", verdicts},
          {"calls", both(scenario.calls)},
          {"syncs", both(scenario.syncs)},
          {"counts", counts},
          {"sequence", sequence},
          {"limits", both(scenario.limits)},
          {"warnings", both(scenario.warnings)}};
}

}  // namespace

Report report_of(const result::Review& review, bool as_markdown) {
  using enum result::FindingChange::Status;
  Report report = start_report(review.results);
  report.text = as_markdown ? markdown(review) : mail(review);
  report.grids = {grid(review)};
  report.exit_code = exit_code(verdict_of(review));
  report.json.update(
      {{"verdict", verdict_name(verdict_of(review))},
       {"builds", both(review.builds)},
       {"tested", both<Json>({json(review.tested.baseline), json(review.tested.patched)})},
       {"notes", review.notes},
       {"new", changes_json(review, kNew)},
       {"fixed", changes_json(review, kFixed)},
       {"unchanged", changes_json(review, kUnchanged)},
       {"not_reached", changes_json(review, kNotReached)}});
  for (const result::ScenarioReview& scenario : review.scenarios) {
    report.json["scenarios"].push_back(review_json(scenario));
    const result::Review alone{.builds = review.builds,
                               .scenarios = {scenario},
                               .tested = review.tested,
                               .timed_in = review.timed_in};
    TestCase& test = report.cases.emplace_back(
        TestCase{.name = scenario.name, .message = conclusion(alone), .detail = mail(alone)});
    if (exit_code(verdict_of(alone)) != 0) test.status = TestCase::Status::kFailed;
    if (!scenario.error) continue;
    test.status = TestCase::Status::kError;
    report.errors.push_back(scenario.name + ": " + *scenario.error);
    report.json["verdict"] = "error";
    report.exit_code = result::kErrorExitCode;
  }
  return report;
}

}  // namespace walcrash::report
