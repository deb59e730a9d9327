// Random checkers for the search, and what the brute force says of them.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "oracle/properties.h"
#include "oracle/reader.h"
#include "walcrash/explore/prover.h"

namespace walcrash::oracle {

using Answerer = std::function<search::Answer(std::size_t check, sim::View&)>;

search::Checks checks_of(const Answerer& answerer, std::vector<std::string> names = {"random"});

Reader reader_of(const Case& given, std::uint64_t salt);

// The reader's outcome for each state.
using Outcomes = std::map<std::uint64_t, std::uint64_t>;

Outcomes outcomes_of(const trace::Trace& trace, const Enumeration& truth, const Reader& reader);

// A violation if a state fails, and else a proof.
void require_verdict(const Case& given, const result::Result& result, bool fails,
                     std::string_view search);

// A checker that accepts every state and notes its outcomes. It refutes one that is not allowed.
class Spectator {
 public:
  Spectator(const Case& given, std::uint64_t salt);

  // After so many runs it reports that the time has run out.
  search::Checks checks(std::size_t most_runs = SIZE_MAX);
  // Whether it was run on a state that it cannot tell from this one.
  bool met(const Crash& crash) const { return met_.contains(outcomes_.at(crash.state)); }

 private:
  const Case* given_;
  Reader reader_;
  Outcomes outcomes_;
  std::mutex mutex_;
  std::set<std::uint64_t> met_;
  std::size_t runs_ = 0;
};

// A checker that rejects some of its outcomes, though not that of the starting directory. Its
// failure is the number of the outcome.
class Victim {
 public:
  Victim(const Case& given, const Enumeration& source, std::uint64_t salt);

  std::optional<std::string> failure(const State& state) const;
  bool fails(const State& state) const { return failure(state).has_value(); }
  bool fails(const Enumeration& truth) const;
  search::Checks checks() const;

 private:
  sim::TracePtr trace_;
  Reader reader_;
  std::set<std::uint64_t> rejected_;
};

}  // namespace walcrash::oracle
