#pragma once

#include <ctime>

namespace walcrash::tracer {

// Interrupts the blocking calls of the thread that made it every few milliseconds, with EINTR.
// waitpid has no timeout, and no descriptor reports a tracee's stops.
class Ticker {
 public:
  Ticker();
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker();

 private:
  timer_t timer_{};
};

}  // namespace walcrash::tracer
