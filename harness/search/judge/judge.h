// Says whether an outcome keeps the promises that were made before a crash point.
#pragma once

#include <atomic>
#include <optional>

#include "walcrash/search/judge/disturbance.h"
#include "walcrash/search/judge/expectations.h"

namespace walcrash::search {

struct Objection {
  const Ending* ending = nullptr;  // the one of the outcome that breaks a promise
  Symptom symptom{};
  std::string reason;  // an oracle's
};

// Safe from any thread.
class Judge {
 public:
  // For checks, which judge for themselves.
  Judge() = default;
  // For observers. After an injected fault, what the run itself showed at a promise may be the
  // damage, so the truth is that of the `undisturbed` run, if there is one.
  Judge(Expectations& expected, bool allow_rollback, Expectations* undisturbed);

  Judge(Expectations& expected, Oracle oracle) : expected_(&expected), oracle_(std::move(oracle)) {}

  // It may run the observer, on the question's worker. The question's state stays as it is.
  std::optional<Objection> objection(const Question& question, const CheckOutcome& outcome) const;

  // The states whose observations an observer should have given at this point, for a report.
  std::vector<Expectations::Known> expected_at(const Question& question) const;

  // Whether it has let a state pass for which only one of the two runs speaks.
  bool lacked_truth() const { return lacked_truth_; }

 private:
  std::optional<Objection> objection_to(const Question& question, const Ending& ending) const;
  std::optional<Symptom> symptom(const Question& question, const Ending& ending) const;
  bool passes_after_fault(const Question& question, const Ending& ending) const;
  bool follows_undisturbed(std::size_t stretch) const;
  bool matches(Expectations& expected, const Question& question, std::size_t stretch,
               const Ending& ending) const;

  Expectations* expected_ = nullptr;
  bool allow_rollback_ = false;
  Expectations* undisturbed_ = nullptr;
  std::optional<Disturbance> disturbance_;
  mutable std::atomic<bool> lacked_truth_ = false;
  Oracle oracle_;
};

}  // namespace walcrash::search
