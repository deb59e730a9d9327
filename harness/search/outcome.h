// What the search keeps of a checker's answer.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "walcrash/result/result.h"
#include "walcrash/search/symptom.h"

namespace walcrash::search {

// A crash of the checker's own recovery.
struct Recrash {
  std::string crash;
  std::string cause;
  std::vector<result::Loss> lost;
};

struct Ending {
  bool ok = true;
  Symptom symptom{};                       // unless it is ok
  std::uint64_t observation = 0;           // a hash
  std::shared_ptr<const Answer> answer;    // only straight from a run, never from memory
  std::shared_ptr<const Recrash> recrash;  // if it came after a second crash

  bool same_as(const Ending& other) const {
    return ok == other.ok && (!ok || observation == other.observation);
  }
};

struct CheckOutcome {
  Ending first;
  std::vector<Ending> after_second_crash;  // those that are not the same as `first`
};

Ending ending_of(Answer answer, const OrdinaryLines& ordinary);

}  // namespace walcrash::search
