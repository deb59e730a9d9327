#include "walcrash/search/context.h"

namespace walcrash::search {

CheckOutcome SearchContext::ask(const Question& question, std::vector<sim::Probe>& reads) const {
  if (deadline.passed() || (run_budget && answers->runs() >= *run_budget)) throw OutOfTime();
  return prune ? answers->get(question, reads) : answers->run(question);
}

std::vector<sim::EffectId> SearchContext::narrow(sim::State& state,
                                                 std::span<const sim::Probe> reads) const {
  if (prune) return state.prober.pin(reads);
  sim::StateClass& state_class = state.state_class;
  std::vector<sim::EffectId> decisions;
  for (const sim::EffectId id : state_class.in_flight()) {
    if (state_class.fate(id) != sim::Fate::kFree) continue;
    state_class.fix(id, state_class.default_fate());
    decisions.push_back(id);
  }
  return decisions;
}

Question SearchContext::pose(const CheckedState& which) {
  sim::State& state = states.of(0);
  state.state_class.reset(which.point);
  for (const sim::EffectId id : which.lost) state.state_class.fix(id, sim::Fate::kLost);
  return {0, which.check, &state, deadline};
}

std::optional<Failure> SearchContext::failure_in(CheckedState which) {
  const Question question = pose(which);
  std::vector<sim::Probe> reads;
  const CheckOutcome outcome = ask(question, reads);
  const std::optional<Objection> objection = judge->objection(question, outcome);
  if (!objection) return std::nullopt;
  return Failure{std::move(which), objection->symptom, objection->ending->recrash};
}

}  // namespace walcrash::search
