// What each model answers to the claim of a litmus test.
#pragma once

#include "walcrash/litmus/crash_states.h"

namespace walcrash::litmus {

struct Answer {
  std::string model;
  std::optional<CrashStates::Counterexample> counterexample;
  std::optional<bool> expected;

  bool holds() const { return !counterexample; }
  bool surprises() const { return expected && *expected != holds(); }
};

struct Answered {
  Case test;
  std::vector<Answer> answers;  // by model
};

// Throws Error for a test that claims nothing, or expects an answer of an unknown model.
std::vector<Answered> answer_all(const std::vector<Case>& tests,
                                 const std::vector<model::Model>& models);

}  // namespace walcrash::litmus
