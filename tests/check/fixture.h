// What the tests of command checkers share.
#pragma once

#include <functional>
#include <string>

#include "support/sandbox.h"
#include "walcrash/check/command.h"
#include "walcrash/result/result.h"
#include "walcrash/sim/state/states.h"

namespace walcrash::test {

// A recorded run of a script in the folder "d" of a sandbox. Scripts and checkers find check_probe
// as `probe`.
class Recorded {
 public:
  Recorded(const std::string& setup, const std::string& workload);

  const Sandbox& sandbox() const { return sandbox_; }
  const sim::TracePtr& trace() const { return trace_; }
  // With nothing lost.
  std::unique_ptr<sim::View> first_state() const;
  std::unique_ptr<sim::View> last_state() const;

  // Fills in the live directory and PATH.
  search::Checks checks(check::Commands commands) const;
  result::Result prove(const check::Commands& commands, unsigned sector = 4096) const;
  // Runs the first check once, on the last state.
  search::Answer ask(const check::Commands& commands, Deadline deadline = {}) const;

 private:
  Sandbox sandbox_;
  std::string path_;  // PATH=...
  sim::TracePtr trace_;
};

check::Commands observing(const std::string& command);
check::Commands checking(const std::string& command);

// Calls `work` as a user for whom modes count: in a child process, if we are root. It reports a
// failure by throwing. Returns the message, or nothing.
std::string as_ordinary_user(const std::function<void()>& work);

}  // namespace walcrash::test
