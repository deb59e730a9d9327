// How the results of a command stand against what was expected of them, and its exit code.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "walcrash/result/result.h"

namespace walcrash::result {

constexpr int kErrorExitCode = 2;

// Why the finding that a scenario names is accepted: so that the search goes on to any other.
constexpr std::string_view kExpectedFinding = "the scenario expects it";

// From best to worst.
enum class Standing : std::uint8_t {
  kAsExpected,
  kUndecided,  // more time, or a higher rung, might yet give the expected verdict
  kUnexpected,
  kError,
};

// All that one scenario came to.
struct ScenarioResult {
  std::string name;
  std::optional<Verdict> expect;       // unset: that it passes its rung
  std::optional<std::string> finding;  // the fingerprint or the cause of an expected violation
  Rung cover = Rung::kAll;
  bool strict = false;               // an accepted finding fails it all the same
  std::optional<std::string> error;  // then there are no results
  std::vector<Result> results;       // named NAME, or "NAME, FAULT" for an added run
};

// One strategy of the built-in log under one model or kind of fault.
struct MatrixEntry {
  Result result;
  std::vector<std::string> set;  // the strategy's values for --set
  std::string column;
  std::uint64_t calls = 0;
  std::uint64_t syncs = 0;
  std::optional<Verdict> expected;  // none under a user's own model
};

// The worst of them when accepted findings do not count; bounded if there is none.
Verdict worst_past_accepted(std::span<const Result> results);

// Accepted findings count only if the scenario is strict, or expects a violation.
Verdict verdict_of(const ScenarioResult& scenario);
Verdict expected_verdict(const ScenarioResult& scenario);

Standing standing_of(const ScenarioResult& scenario);
Standing standing_of(const MatrixEntry& entry);

// 0, 3, 1 or 2.
int exit_code(Standing standing);

// The highest --cover with which all would have exited 0, or none.
Rung passing_cover(std::span<const Result> results);
Rung passing_cover(std::span<const ScenarioResult> scenarios);

}  // namespace walcrash::result
