#include "walcrash/tracer/ticker.h"

#include <unistd.h>

#include <csignal>

#include "walcrash/base/error.h"

namespace walcrash::tracer {
namespace {

constexpr int kSignal = SIGURG;  // ignored by default, and of no other use to us
constexpr timespec kPeriod{.tv_sec = 0, .tv_nsec = 5'000'000};

}  // namespace

Ticker::Ticker() {
  struct sigaction action{};
  action.sa_handler = [](int) {};
  ::sigaction(kSignal, &action, nullptr);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, kSignal);
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);

  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kSignal;
  event._sigev_un._tid = ::gettid();
  if (::timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) fail_errno("cannot make a timer");
  const itimerspec times{.it_interval = kPeriod, .it_value = kPeriod};
  ::timer_settime(timer_, 0, &times, nullptr);
}

Ticker::~Ticker() {
  ::timer_delete(timer_);
}

}  // namespace walcrash::tracer
