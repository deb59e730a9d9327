#include "walcrash/cli/scenarios.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "walcrash/base/text.h"
#include "walcrash/cli/traces.h"
#include "walcrash/report/facts.h"
#include "walcrash/report/json.h"
#include "walcrash/report/text.h"
#include "walcrash/scenario/expectation.h"

namespace walcrash::cli {
namespace {

using report::Json;
using report::TestCase;
using result::Verdict;
using scenario::Outcome;
using scenario::Standing;

std::size_t accepted_findings(const Outcome& outcome) {
  std::vector<std::string> fingerprints;
  for (const result::Result& result : outcome.results) {
    for (const result::Finding& finding : result.violations) {
      if (finding.accepted && std::ranges::count(fingerprints, finding.fingerprint) == 0) {
        fingerprints.push_back(finding.fingerprint);
      }
    }
  }
  return fingerprints.size();
}

// As in "violation, but proved was expected".
std::string account(const Outcome& outcome, bool in_shard) {
  if (outcome.error) return std::string(lines_of(*outcome.error).front());
  const Verdict verdict = scenario::verdict_of(outcome);
  std::string text(in_shard && exit_code(verdict) == 0 ? "passed" : verdict_name(verdict));
  if (const std::size_t known = accepted_findings(outcome);
      verdict != Verdict::kViolation && known > 0) {
    text = counted(known, "known finding") + ", otherwise " + text;
  }
  if (outcome.strict && verdict == Verdict::kViolation) {
    return exit_code(outcome.results) == result::exit_code(verdict) ? text : text + ", a known one";
  }
  if (scenario::standing_of(outcome) != Standing::kAsExpected) {
    return fmt::format("{}, but {} was expected", text, verdict_name(expected_verdict(outcome)));
  }
  return verdict == Verdict::kViolation ? text + ", as expected" : text;
}

std::string status_line(const Outcome& outcome, bool in_shard) {
  using report::Tone;
  constexpr std::array<std::pair<std::string_view, Tone>, 4> kWords{{{"ok   ", Tone::kGood},
                                                                     {"open ", Tone::kWarning},
                                                                     {"FAIL ", Tone::kBad},
                                                                     {"ERROR", Tone::kBad}}};
  const auto [word, tone] = kWords.at(static_cast<std::size_t>(scenario::standing_of(outcome)));
  return fmt::format("{} {}: {}\n", report::paint(word, tone, Outputs::style()),
                     printable(outcome.name), printable(account(outcome, in_shard)));
}

TestCase test_case(const Outcome& outcome) {
  TestCase test{.name = outcome.name,
                .detail = outcome.error.value_or(report::text(outcome.results, {}))};
  for (const result::Result& result : outcome.results) test.seconds += result.seconds;
  if (scenario::standing_of(outcome) != Standing::kAsExpected) {
    test.outcome = outcome.error ? TestCase::Outcome::kError : TestCase::Outcome::kFailed;
    test.message = account(outcome, /*in_shard=*/false);
  }
  return test;
}

Json scenario_json(const Outcome& outcome) {
  Json json = Json::Object{
      {"name", outcome.name},
      {"expect", verdict_name(expected_verdict(outcome))},
      {"verdict", outcome.error ? "error" : verdict_name(result::worst(outcome.results))},
      {"as_expected", scenario::standing_of(outcome) == Standing::kAsExpected},
  };
  if (outcome.error) json.set("error", *outcome.error);
  return json;
}

Extras extras_of(std::span<const Outcome> outcomes, std::span<const result::Result> results,
                 bool in_shard) {
  Json document = report::json(results);
  Json::Array scenarios;
  report::Grid grid{.headings = {"scenario", "outcome"}};
  std::vector<TestCase> cases;
  for (const Outcome& outcome : outcomes) {
    if (outcome.error) document.set("verdict", "error");
    scenarios.push_back(scenario_json(outcome));
    cases.push_back(test_case(outcome));
    const auto tone = cases.back().message.empty() ? report::Tone::kGood : report::Tone::kBad;
    grid.rows.push_back({{outcome.name}, {account(outcome, in_shard), tone}});
  }
  return {.json = document.set("scenarios", scenarios),
          .grids = {grid},
          .cases = cases,
          .exit_code = scenario::exit_code(outcomes)};
}

}  // namespace

std::shared_ptr<const std::vector<std::string>> add_selection(Verb& verb, std::string option) {
  auto names = std::make_shared<std::vector<std::string>>();
  verb.options.push_back({
      .names = std::move(option),
      .value = "NAME",
      .help = "Run this scenario only (default: all)",
      .take = [names](const std::string& name) { names->push_back(name); },
      .arity = Option::Arity::kMany,
  });
  return names;
}

Outcome run_scenario(scenario::Scenario scenario, Outputs& outputs) {
  outputs.progress().show("recording " + printable(scenario.name));
  outputs.watch(scenario.settings.search);
  return scenario::run(scenario);
}

std::vector<Outcome> run_scenarios(std::span<const scenario::Scenario> scenarios,
                                   Outputs& outputs) {
  std::vector<Outcome> outcomes;
  for (const scenario::Scenario& scenario : scenarios) {
    outcomes.push_back(run_scenario(scenario, outputs));
    outputs.print(status_line(outcomes.back(), outputs.is_shard()));
  }
  return outcomes;
}

void make_replayable(std::span<Outcome> outcomes) {
  TraceFiles files;
  for (Outcome& outcome : outcomes) {
    const scenario::Settings settings{.models = outcome.models};
    for (std::size_t i = 0; i < outcome.results.size(); ++i) {
      const scenario::Run run{.trace = outcome.traces[i]};
      if (!run.trace) continue;
      if (i == 0 || run.trace != outcome.traces[i - 1]) files.recorded(run);
      files.make_replayable(run, outcome.results[i], settings);
    }
  }
}

int conclude(std::span<const Outcome> outcomes, Detail detail, Outputs& outputs) {
  std::vector<result::Result> results;
  for (const Outcome& outcome : outcomes) {
    results.insert(results.end(), outcome.results.begin(), outcome.results.end());
  }
  outputs.write(results, extras_of(outcomes, results, outputs.is_shard()));

  std::size_t as_expected = 0;
  for (const Outcome& outcome : outcomes) {
    const bool expected = scenario::standing_of(outcome) == Standing::kAsExpected;
    if (expected) ++as_expected;
    if (outcome.error) {
      complain(outcome.name + ": " + *outcome.error);
    } else if (!expected || detail == Detail::kAll) {
      outputs.print("\n" + report::text(outputs.as_shown(outcome.results), Outputs::style()));
    }
  }
  outputs.print(
      fmt::format("\n{} of {} as expected\n", as_expected, counted(outcomes.size(), "scenario")));
  if (!outputs.is_shard() && scenario::exit_code(outcomes) != 0) {
    outputs.print(report::cover_advice(scenario::passing_cover(outcomes)));
  }
  return outputs.leave(scenario::exit_code(outcomes));
}

}  // namespace walcrash::cli
