// What every step of a search works with.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "walcrash/search/answers.h"
#include "walcrash/search/judge/judge.h"
#include "walcrash/search/worker_states.h"

namespace walcrash::search {

// One check and one crash state: that which loses `lost`, all that needs it, and nothing else.
struct CheckedState {
  std::size_t check = 0;
  sim::CrashPoint point;
  std::vector<sim::EffectId> lost;
};

struct Failure {
  CheckedState state;
  Symptom symptom{};
  std::shared_ptr<const Recrash> recrash;  // if it takes a second crash
  unsigned rank = 0;                       // see Order::rank
};

struct SearchContext {
  WorkerStates states;
  Answers* answers = nullptr;
  const Judge* judge = nullptr;
  Deadline deadline;
  bool prune = true;
  // Once the answers have taken this many runs, the time counts as run out.
  std::optional<std::uint64_t> run_budget;

  const sim::Effects& effects() const { return states.effects(); }

  // `reads` gets what the outcome depends on. Throws OutOfTime.
  CheckOutcome ask(const Question& question, std::vector<sim::Probe>& reads) const;
  // Narrows the class to the states for which the answer that `reads` gave holds, and returns the
  // decisions.
  std::vector<sim::EffectId> narrow(sim::State& state, std::span<const sim::Probe> reads) const;

  // These two use worker 0.
  Question pose(const CheckedState& which);
  std::optional<Failure> failure_in(CheckedState which);
};

}  // namespace walcrash::search
