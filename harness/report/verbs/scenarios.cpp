// The report of `suite` and `postgres`.
#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include "walcrash/base/text.h"
#include "walcrash/report/facts.h"
#include "walcrash/report/text.h"
#include "walcrash/report/verbs/report.h"

namespace walcrash::report {
namespace {

using result::ScenarioResult;
using result::Sharding;
using result::Standing;
using result::Verdict;

// A shard never says proved or covered.
std::string verdict_word(Verdict verdict, const Sharding& sharding) {
  return std::string(sharding.assignment && exit_code(verdict) == 0 ? "passed"
                                                                    : verdict_name(verdict));
}

std::size_t accepted_findings(const ScenarioResult& scenario) {
  std::set<std::string> fingerprints;
  for (const result::Result& result : scenario.results) {
    for (const result::Finding& finding : result.violations) {
      if (finding.accepted) fingerprints.insert(finding.fingerprint);
    }
  }
  return fingerprints.size();
}

// As in "violation, but proved was expected".
std::string account(const ScenarioResult& scenario, const Sharding& sharding) {
  if (scenario.error) return std::string(split(*scenario.error, '\n').front());
  const Verdict verdict = verdict_of(scenario);
  std::string words = verdict_word(verdict, sharding);
  if (const std::size_t known = accepted_findings(scenario);
      verdict != Verdict::kViolation && known > 0) {
    words = counted(known, "known finding") + ", otherwise " + words;
  }
  if (scenario.strict && verdict == Verdict::kViolation) {
    return result::worst_past_accepted(scenario.results) == verdict ? words
                                                                    : words + ", a known one";
  }
  if (scenario.finding && standing_of(scenario) != Standing::kAsExpected) {
    return fmt::format("{}, but only the finding {} was expected", words, *scenario.finding);
  }
  if (standing_of(scenario) != Standing::kAsExpected) {
    return fmt::format("{}, but {} was expected", words, verdict_name(expected_verdict(scenario)));
  }
  return verdict == Verdict::kViolation ? words + ", as expected" : words;
}

// The limits and the warnings of a scenario that is not shown in full, each once.
std::string caveats_text(const ScenarioResult& scenario, TextStyle style) {
  std::vector<Fact> caveats;
  for (const result::Result& result : scenario.results) {
    for (Fact& fact : facts(result, {})) {
      const bool wanted = fact.label == "limit" || fact.label == "warning" ||
                          (fact.label == "rung" && verdict_of(scenario) == Verdict::kBounded);
      if (wanted && std::ranges::count(caveats, fact) == 0) caveats.push_back(std::move(fact));
    }
  }
  return caveats.empty() ? "" : "\n" + printable(scenario.name) + "\n" + text(caveats, style);
}

// `shown` are its results as the report has them.
void add_scenario(Report& report, const ScenarioResult& scenario,
                  std::span<const result::Result> shown, const Sharding& sharding) {
  const bool as_expected = standing_of(scenario) == Standing::kAsExpected;
  Json& entry = report.json["scenarios"].emplace_back(Json{
      {"name", scenario.name},
      {"expect", verdict_name(expected_verdict(scenario))},
      {"verdict", verdict_word(result::worst(scenario.results), sharding)},
      {"as_expected", as_expected},
  });
  if (scenario.finding) entry["finding"] = *scenario.finding;
  report.grids[0].rows.push_back(
      {{scenario.name}, {account(scenario, sharding), as_expected ? Tone::kGood : Tone::kBad}});
  TestCase& test = report.cases.emplace_back(
      TestCase{.name = scenario.name, .detail = scenario.error.value_or(text(shown, {}))});
  for (const result::Result& result : shown) test.seconds += result.seconds;
  if (as_expected) return;
  test.status = scenario.error ? TestCase::Status::kError : TestCase::Status::kFailed;
  test.message = account(scenario, sharding);
  if (!scenario.error) return;
  report.json["verdict"] = entry["verdict"] = "error";
  entry["error"] = *scenario.error;
  report.errors.push_back(scenario.name + ": " + *scenario.error);
}

}  // namespace

std::string status_line(const ScenarioResult& scenario, TextStyle style, const Sharding& sharding) {
  constexpr std::array<std::pair<std::string_view, Tone>, 4> kWords{{{"ok   ", Tone::kGood},
                                                                     {"open ", Tone::kWarning},
                                                                     {"FAIL ", Tone::kBad},
                                                                     {"ERROR", Tone::kBad}}};
  const auto [word, tone] = kWords.at(static_cast<std::size_t>(standing_of(scenario)));
  return fmt::format("{} {}: {}\n", paint(word, tone, style), printable(scenario.name),
                     printable(account(scenario, sharding)));
}

Report report_of(std::span<const ScenarioResult> scenarios, Detail detail, TextStyle style,
                 const Sharding& sharding) {
  std::vector<result::Result> results;
  for (const ScenarioResult& scenario : scenarios) {
    std::ranges::copy(scenario.results, std::back_inserter(results));
  }
  Report report = start_report(std::move(results), sharding);
  report.json["scenarios"] = Json::array();
  report.grids = {{.headings = {"scenario", "outcome"}}};

  std::set<result::Rung> rungs;  // whose promise no full report has stated
  Standing worst = Standing::kAsExpected;
  std::span<const result::Result> rest = report.results;
  for (const ScenarioResult& scenario : scenarios) {
    const auto shown = rest.first(scenario.results.size());
    rest = rest.subspan(shown.size());
    add_scenario(report, scenario, shown, sharding);
    worst = std::max(worst, standing_of(scenario));
    const bool wanted = detail == Detail::kAll || standing_of(scenario) != Standing::kAsExpected;
    if (wanted && !scenario.error) report.text += "\n" + text(shown, style);
    if (!wanted) report.text += caveats_text(scenario, style);
    if (!wanted && verdict_of(scenario) == Verdict::kCovered && !sharding.assignment)
      rungs.insert(scenario.results.front().scope.cover);
  }
  if (detail != Detail::kAll && !report.results.empty())
    report.text += "\n" + text(tested_facts(report.results), style);
  for (const result::Rung rung : rungs) {
    report.text +=
        "\n" + wrap("", fmt::format("With the rung {} covered, {}", rung_name(rung), promise(rung)),
                    style.width);
  }
  report.text +=
      fmt::format("\n{} of {} as expected\n",
                  std::ranges::count(report.cases, TestCase::Status::kPassed, &TestCase::status),
                  counted(scenarios.size(), "scenario"));
  if (worst != Standing::kAsExpected && !sharding.assignment)
    report.text += cover_advice(passing_cover(scenarios));
  end_report(report, exit_code(worst), sharding);
  return report;
}

}  // namespace walcrash::report
