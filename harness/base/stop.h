// The two reasons to stop early: a signal from the user, and a time limit.
#pragma once

#include <algorithm>
#include <chrono>
#include <exception>

namespace walcrash {

// Thrown after SIGINT, SIGTERM, SIGHUP or SIGQUIT, so that destructors clean up.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

// From now on those signals only set a flag, which every long loop and every wait must poll.
// Only one thread sees EINTR, so a wait in another needs a timeout.
void catch_interrupts();
// The signal that was caught, or 0.
int interrupt_signal();
void throw_if_interrupted();

class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  Deadline() = default;  // never passes
  static Deadline after(double seconds);

  bool passed() const { return when_ != Clock::time_point::max() && Clock::now() >= when_; }
  // Negative once it has passed; centuries if it never does.
  double seconds_left() const {
    return std::chrono::duration<double>(when_ - Clock::now()).count();
  }
  Clock::time_point when() const { return when_; }
  Deadline or_sooner(Deadline other) const { return Deadline(std::min(when_, other.when_)); }

 private:
  explicit Deadline(Clock::time_point when) : when_(when) {}

  Clock::time_point when_ = Clock::time_point::max();
};

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(Deadline::Clock::now() - start_).count();
  }

 private:
  Deadline::Clock::time_point start_ = Deadline::Clock::now();
};

}  // namespace walcrash
