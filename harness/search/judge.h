// Says whether an outcome keeps the promises that were made before a crash point.
#pragma once

#include <optional>

#include "walcrash/search/expectations.h"

namespace walcrash::search {

struct Objection {
  const Ending* ending = nullptr;  // the one of the outcome that breaks a promise
  Symptom symptom{};
};

// Safe from any thread.
class Judge {
 public:
  // For checks, which judge for themselves.
  Judge() = default;
  // For observers.
  Judge(Expectations& expected, bool allow_rollback)
      : expected_(&expected), allow_rollback_(allow_rollback) {}

  // It may run the observer, on the question's worker. The question's state stays as it is.
  std::optional<Objection> objection(const Question& question, const CheckOutcome& outcome) const;

  // The states whose observations an observer should have given at this point, for a report.
  std::vector<Expectations::Known> expected_at(const Question& question) const;

 private:
  std::optional<Symptom> symptom(const Question& question, const Ending& ending) const;
  bool matches(Expectations& expected, const Question& question, std::size_t stretch,
               const Ending& ending) const;

  Expectations* expected_ = nullptr;
  bool allow_rollback_ = false;
};

}  // namespace walcrash::search
