// What only built-in scenarios have: evidence, windows that are held open, and known findings.
#include "walcrash/scenario/scenario.h"

#include <algorithm>

#include "support/catch.h"

namespace walcrash::scenario {
namespace {

using result::Standing;

Scenario appending(const std::string& workload, const std::string& check = "cat f") {
  Scenario scenario{.name = "s", .setup = "echo old > f"};
  scenario.settings.recording.command = {"sh", "-c", workload};
  scenario.settings.commands.checks = {check};
  return scenario;
}

constexpr const char* kNoZeros = R"sh([ "$(tr -d '\0' <f | wc -c)" = "$(wc -c <f)" ])sh";

TEST_CASE("a run that misses its subject can find a violation, but proves nothing") {
  Scenario scenario = appending("echo new >> f; sync f");
  scenario.missed = [](Calls) { return Miss{"nothing was recycled"}; };
  CHECK_THAT(run(scenario).error.value_or(""), test::Has("nothing was recycled"));
  scenario.settings.commands.checks = {kNoZeros};
  CHECK(standing_of(run(scenario)) == Standing::kUnexpected);
}

TEST_CASE("a window that was missed is held open, in a fresh directory") {
  Scenario scenario = appending("mkdir once && sync f");
  scenario.missed = [](Calls calls) -> std::optional<Miss> {
    if (std::ranges::count(calls, "fault", &result::Call::kind) > 0) return std::nullopt;
    return Miss{"too quick", {*std::ranges::find(calls, "fsync", &result::Call::kind)}};
  };
  const Outcome outcome = run(scenario);
  REQUIRE(outcome.error.value_or("").empty());
  CHECK(outcome.results.at(0).scope.windows.at(0).held.text == "fsync f");
}

TEST_CASE("a known finding does not excuse the same cause at another crash point") {
  Scenario scenario = appending("echo new >> f; sync f", kNoZeros);
  scenario.known = [](Calls, const result::Finding& finding) {
    return finding.calls_before < 2 ? std::optional<std::string>("the first append") : std::nullopt;
  };
  CHECK(standing_of(run(scenario)) == Standing::kAsExpected);
  scenario.strict = true;
  CHECK(standing_of(run(scenario)) == Standing::kUnexpected);

  scenario.strict = false;
  scenario.settings.recording.command.back() += "; echo newer >> f; sync f";
  CHECK(standing_of(run(scenario)) == Standing::kUnexpected);
}

}  // namespace
}  // namespace walcrash::scenario
