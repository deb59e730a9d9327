// What a thread is doing between its stops, as /proc shows it.
#pragma once

#include <cstdint>
#include <optional>

#include "walcrash/tracer/tracee.h"

namespace walcrash::tracer {

struct Activity {
  enum class State : std::uint8_t {
    kBusy,     // it runs, or waits for a core or for the disk
    kStopped,  // by the tracer, or by a signal
    kWaiting,  // for an event, or for its time
  };

  State state = State::kWaiting;
  // The seconds after which a wait ends by itself, at the latest; 0 if they cannot be told.
  std::optional<double> timeout;
  bool only_sleeps = false;         // it waits for nothing but that
  bool awaits_completions = false;  // of io_uring or Linux AIO
  bool reads_input = false;         // the wait is a read of descriptor 0

  std::uint64_t switches = 0;  // how often it has left a core
  // The seconds that it has spent on a core, and in the queue for one, if the kernel counts them.
  std::optional<double> ran;
  double queued = 0;
};

// A thread that has ended waits for ever.
Activity activity_of(const Tracee& tracee);

// What could end a wait in this process that has no timeout, though no other tracee acts.
struct Wakers {
  bool timer = false;   // it has set one, or handles SIGALRM
  bool socket = false;  // whose peer may be outside
};

Wakers wakers_of(const Tracee& tracee);

}  // namespace walcrash::tracer
