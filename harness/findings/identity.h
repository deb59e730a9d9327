// What makes two failures one finding. A known finding excuses only failures of its own identity.
#pragma once

#include <string>

#include "walcrash/findings/explain.h"

namespace walcrash::findings {

// It holds nothing that differs between runs or builds of one program.
struct Identity {
  std::string cause;
  bool breaks_promise = false;
  std::string check;  // unless it is the first, whose command may so be edited
  search::Symptom symptom{};
  std::string faults;  // those that were injected before the crash

  std::string fingerprint() const;
};

// Whether it loses a call that a promise has followed. Otherwise it tears what nobody was promised.
bool breaks_promise(const sim::Effects& all, const search::CheckedState& state);

// Of a state that was shrunk.
Identity identity_of(const Explainer& explainer, const search::Checks& checks,
                     const search::Failure& failure);

}  // namespace walcrash::findings
