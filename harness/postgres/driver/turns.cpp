#include "walcrash/postgres/driver/turns.h"

namespace walcrash::postgres {

void Turns::take(std::size_t script) {
  std::unique_lock lock(mutex_);
  states_[script] = State::kBetween;
  while (turn_ != script) {
    if (end_.passed() || states_[turn_] == State::kEnded) {
      pass();
    } else {
      passed_.wait_until(lock, end_.when());
    }
  }
  states_[script] = State::kInStatement;
  end_ = Deadline::after(kSeconds);
}

void Turns::enter(std::size_t script, State state) {
  const std::scoped_lock lock(mutex_);
  if (states_[script] != State::kEnded) states_[script] = state;
  if (turn_ == script) pass();
}

void Turns::pass() {
  for (std::size_t left = states_.size(); left > 0; --left) {
    turn_ = (turn_ + 1) % states_.size();
    if (states_[turn_] == State::kBetween) break;
  }
  end_ = Deadline::after(kSeconds);
  passed_.notify_all();
}

}  // namespace walcrash::postgres
