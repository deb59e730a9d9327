// How a patched build differs from its baseline, as plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/result/result.h"
#include "walcrash/result/timing.h"

namespace walcrash::result {

// The same thing for each of the two builds.
template <typename T>
struct Builds {
  T baseline{};
  T patched{};

  bool operator==(const Builds&) const = default;
};

struct FindingChange {
  enum class Status : std::uint8_t {
    kNew,
    kFixed,
    kUnchanged,
    kNotReached,  // only the baseline has it, but the patched build's search was bounded
  };

  Status status = Status::kNew;
  std::vector<std::string> models;
  std::string run;  // the name of the added run that showed it, if it took one
  Finding finding;  // the patched build's, if it has it
};

// "new", "fixed", "unchanged" or "not reached".
std::string_view status_name(FindingChange::Status status);

struct ModelVerdicts {
  std::string model;
  Builds<Verdict> verdict;
};

// How often one kind of call was made on one pattern of paths.
struct CallCount {
  std::string call;  // as in "fsync pg_wal/#"
  Builds<std::uint64_t> count;
};

// One line of a diff between the two sequences of calls.
struct SequenceLine {
  enum class Side : std::uint8_t { kBoth, kBaseline, kPatched, kGap };

  Side side = Side::kBoth;
  std::string text;  // as in "6 x (rename pg_wal/#, fsync pg_wal)"; empty for a gap

  bool operator==(const SequenceLine&) const = default;
};

struct ScenarioReview {
  std::string name;
  std::optional<std::string> error;  // then all else is empty
  std::vector<ModelVerdicts> verdicts;
  Verdict coverage = Verdict::kBounded;     // of the patched build, were it without findings
  Rung covered = Rung::kNone;               // the lowest among that build's results
  std::vector<FindingChange> findings;      // by status
  Builds<std::vector<std::string>> limits;  // why a search did not cover everything
  Builds<std::vector<std::string>> warnings;
  Builds<std::uint64_t> calls;
  Builds<std::uint64_t> syncs;
  std::vector<CallCount> counts;       // those that differ
  std::vector<SequenceLine> sequence;  // empty if it is the same
  Rung cover = Rung::kAll;
  std::vector<std::string> settings;  // those that not all scenarios have
  std::optional<Builds<Timing>> times;
};

struct Review {
  Builds<std::string> builds;
  std::vector<ScenarioReview> scenarios;
  std::vector<Result> results;     // of the patched build
  std::vector<std::string> notes;  // how the scenarios were found, if by a search of that build
  Builds<Tested> tested;           // with the settings that all scenarios have
  std::string timed_in;            // the directory of --time
};

std::size_t count_findings(const Review& review, FindingChange::Status status);
std::size_t count_errors(const Review& review);

// A violation for a new finding, and else the worst coverage.
// A scenario's error is no part of it.
Verdict verdict_of(const Review& review);

}  // namespace walcrash::result
