#include "walcrash/tracer/activity.h"

#include <linux/futex.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <sstream>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>

#include "walcrash/base/text.h"

namespace walcrash::tracer {
namespace {

constexpr double kNanosecond = 1e-9;

// Where a call that waits has its timeout.
struct Timeout {
  enum class Form : std::uint8_t { kMilliseconds, kTimespec, kTimeval, kDate };

  std::string_view call;
  std::size_t argument = 0;
  Form form = Form::kTimespec;
};

constexpr std::array<Timeout, 18> kTimeouts{{
    {"nanosleep", 0},
    {"clock_nanosleep", 2},
    {"poll", 2, Timeout::Form::kMilliseconds},
    {"ppoll", 2},
    {"select", 4, Timeout::Form::kTimeval},
    {"pselect6", 4},
    {"epoll_wait", 3, Timeout::Form::kMilliseconds},
    {"epoll_pwait", 3, Timeout::Form::kMilliseconds},
    {"epoll_pwait2", 3},
    {"futex", 3},
    {"futex_waitv", 3, Timeout::Form::kDate},
    {"futex_wait", 4, Timeout::Form::kDate},
    {"rt_sigtimedwait", 2},
    {"semtimedop", 3},
    {"io_getevents", 4},
    {"io_pgetevents", 4},
    {"mq_timedsend", 4, Timeout::Form::kDate},
    {"mq_timedreceive", 4, Timeout::Form::kDate},
}};

// The clock by which the call's timeout is a date, and not a length.
std::optional<clockid_t> clock_of(const Timeout& timeout, const Invocation& call) {
  const auto value = [&](std::size_t i) { return static_cast<int>(call.values.at(i)); };
  if (timeout.call == "clock_nanosleep" && (value(1) & TIMER_ABSTIME) != 0) return value(0);
  if (timeout.call == "futex") {
    const int command = value(1) & FUTEX_CMD_MASK;
    if (command == FUTEX_WAIT) return std::nullopt;
    const bool real = command == FUTEX_LOCK_PI || (value(1) & FUTEX_CLOCK_REALTIME) != 0;
    return real ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  }
  if (timeout.form != Timeout::Form::kDate) return std::nullopt;
  return timeout.call.starts_with("futex") ? value(timeout.argument + 1) : CLOCK_REALTIME;
}

double seconds_in(const timespec& time, double unit = kNanosecond) {
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) * unit);
}

std::optional<double> timeout_of(const Tracee& tracee, const Invocation& call) {
  // A timed wait that a signal has interrupted. The kernel keeps the time to itself.
  if (call.call->name == "restart_syscall") return 0;
  const auto* timeout = std::ranges::find(kTimeouts, call.call->name, &Timeout::call);
  if (timeout == kTimeouts.end()) return std::nullopt;
  const std::uint64_t value = call.values.at(timeout->argument);
  if (timeout->form == Timeout::Form::kMilliseconds) {
    const auto milliseconds = static_cast<int>(value);
    return milliseconds < 0 ? std::nullopt : std::optional(milliseconds / 1000.0);
  }
  if (value == 0) return std::nullopt;
  const timespec time = tracee.read_value<timespec>(value).value_or(timespec{});
  if (timeout->form == Timeout::Form::kTimeval) return seconds_in(time, 1000 * kNanosecond);
  timespec now{};
  const std::optional<clockid_t> clock = clock_of(*timeout, call);
  if (clock && ::clock_gettime(*clock, &now) != 0) return 0;
  return std::max(seconds_in(time) - seconds_in(now), 0.0);
}

// What follows "KEY:" in a file of /proc.
std::string value_in(const std::string& file, const std::string& key) {
  const std::size_t at = file.find("\n" + key + ":");
  if (at == std::string::npos) return {};
  const std::size_t begin = at + key.size() + 2;
  return std::string(trim(file.substr(begin, file.find('\n', begin) - begin)));
}

void look_at_call(const Tracee& tracee, bool interruptible, Activity& activity) {
  // "running", or the call's number and its arguments.
  std::istringstream words(read_proc(tracee.proc("syscall")));
  std::int64_t number = -1;
  const bool is_asleep = static_cast<bool>(words >> number);
  Invocation call{is_asleep ? find_call(static_cast<std::uint64_t>(number)) : nullptr};
  for (std::uint64_t& value : call.values) words >> std::hex >> value;
  const std::string_view name = call.call != nullptr ? call.call->name : "";
  // The parent of a vfork waits for its child as others do for the disk.
  if (!is_asleep || (!interruptible && name != "vfork" && !name.starts_with("clone"))) {
    activity.state = Activity::State::kBusy;
  } else if (call.call != nullptr) {
    activity.timeout = timeout_of(tracee, call);
    // To wait for no descriptor is to sleep.
    activity.only_sleeps = name.ends_with("nanosleep") ||
                           (name.ends_with("poll") && call.values[1] == 0) ||
                           (name.find("select") != std::string_view::npos && call.values[0] == 0);
    activity.awaits_completions = call.op() == Op::kAsync;
    activity.reads_input = call.op() == Op::kRead && call.integer(Arg::kFd) == 0;
  }
}

}  // namespace

Activity activity_of(const Tracee& tracee) {
  Activity activity;
  const std::string status = read_proc(tracee.proc("status"));
  const char state = (value_in(status, "State") + "X").front();
  if (state == 'R') {
    activity.state = Activity::State::kBusy;
  } else if (state == 't' || state == 'T') {
    activity.state = Activity::State::kStopped;
  } else if (state != 'Z' && state != 'X') {
    look_at_call(tracee, state == 'S', activity);
  }
  for (const char* key : {"voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"}) {
    activity.switches += parse_number(value_in(status, key)).value_or(0);
  }
  std::istringstream times(read_proc(tracee.proc("schedstat")));
  if (double ran = 0, queued = 0; times >> ran >> queued && ran + queued > 0) {
    activity.ran = ran * kNanosecond;
    activity.queued = queued * kNanosecond;
  }
  return activity;
}

Wakers wakers_of(const Tracee& tracee) {
  namespace fs = boost::filesystem;
  constexpr int kHexadecimal = 16;
  const std::string caught = value_in(read_proc(tracee.proc("status")), "SigCgt");
  Wakers wakers{.timer = (std::strtoull(caught.c_str(), nullptr, kHexadecimal) &
                          (1ULL << (SIGALRM - 1))) != 0 ||
                         !read_proc(tracee.proc("timers")).empty()};
  boost::system::error_code gone;
  for (fs::directory_iterator fd(tracee.proc("fd"), gone), end; !gone && fd != end;
       fd.increment(gone)) {
    boost::system::error_code closed;
    const std::string target = fs::read_symlink(fd->path(), closed).string();
    wakers.timer |= target.ends_with("[timerfd]");
    wakers.socket |= target.starts_with("socket:");
  }
  return wakers;
}

}  // namespace walcrash::tracer
