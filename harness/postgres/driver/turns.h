// The order in which several scripts get to send their statements: one each, in turn, so that a
// run can be repeated. A script that takes long, as one does that waits for a lock, is passed over
// until its statement ends.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "walcrash/base/stop.h"

namespace walcrash::postgres {

// Safe from several threads.
class Turns {
 public:
  explicit Turns(std::size_t scripts) : states_(scripts, State::kBetween) {}

  // Waits until the script may begin a statement.
  void take(std::size_t script);
  void end_statement(std::size_t script) { enter(script, State::kBetween); }
  void end_script(std::size_t script) { enter(script, State::kEnded); }

 private:
  enum class State : std::uint8_t { kBetween, kInStatement, kEnded };
  static constexpr double kSeconds = 0.25;

  void enter(std::size_t script, State state);
  void pass();

  std::mutex mutex_;
  std::condition_variable passed_;
  std::vector<State> states_;
  std::size_t turn_ = 0;
  Deadline end_ = Deadline::after(kSeconds);  // of the turn
};

}  // namespace walcrash::postgres
