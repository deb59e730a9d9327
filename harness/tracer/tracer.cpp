#include "walcrash/tracer/tracer.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "walcrash/base/error.h"
#include "walcrash/tracer/async/async_io.h"

namespace walcrash::tracer {
namespace {

// Tracees count as clones whatever they are, so this leaves the thread's other children alone.
constexpr int kOurTracees = static_cast<int>(__WCLONE | __WNOTHREAD);
constexpr int kCallStop = SIGTRAP | 0x80;
constexpr unsigned kTurnsPerRound = 16;
constexpr double kPollSeconds = 100e-6;
constexpr unsigned kSkipsAfterIdlePoll = 16;
constexpr std::size_t kMostPolledTasks = 3;  // more of them may have a use for our core
constexpr std::uint64_t kX32Bit = 0x40000000;

pid_t process_of(pid_t tid) {
  // Signal 0 to the thread `tid` of the process `tid` finds only a leader.
  if (::tgkill(tid, tid, 0) == 0 || errno == EPERM) return tid;
  const pid_t leader = Tracee{tid}.status_field("Tgid");
  return leader != 0 ? leader : tid;
}

std::optional<__ptrace_syscall_info> call_info(pid_t tid) {
  __ptrace_syscall_info info{};
  if (::ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof info, &info) > 0) return info;
  if (errno != ESRCH) fail_errno("cannot inspect a call (walcrash needs Linux 5.3 or later)");
  return std::nullopt;
}

// While the result lives, this thread's blocking calls are interrupted every few milliseconds, with
// EINTR. waitpid has no timeout, and no descriptor reports a tracee's stops.
std::shared_ptr<void> start_ticker() {
  constexpr int kSignal = SIGURG;  // ignored by default, and of no other use to us
  constexpr timespec kPeriod{.tv_sec = 0, .tv_nsec = 5'000'000};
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
  timer_t timer{};
  if (::timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) fail_errno("cannot make a timer");
  const itimerspec times{.it_interval = kPeriod, .it_value = kPeriod};
  ::timer_settime(timer, 0, &times, nullptr);
  return {timer, ::timer_delete};
}

}  // namespace

Tracer::Tracer(Deadline deadline) : ticker_(start_ticker()), deadline_(deadline) {}

const Program& Tracer::start(const Launch& launch, const Filter& filter) {
  Program& program = programs_.emplace_back(Program{.root = spawn_traced(launch, filter)});
  Task& first = task(program.root);
  first.program = &program;
  resume(first.tracee);
  return program;
}

Tracer::~Tracer() {
  kill_all();
}

std::optional<Stop> Tracer::next() {
  std::optional<Stop> stop = next_stop();
  if (async_) async_->pump();
  return stop;
}

std::vector<std::uint32_t> Tracer::take_completed() {
  return async_ ? async_->take_completed() : std::vector<std::uint32_t>();
}

std::optional<Stop> Tracer::next_stop() {
  throw_if_interrupted();
  if (deadline_.passed() && !tasks_.empty()) return Stop{};
  // waitpid prefers the youngest tracee, so two busy ones could starve the others.
  if (waiting_.empty() && ++turns_ % kTurnsPerRound == 0) others_are_waiting();
  if (waiting_.empty()) return wait();
  Stop stop = waiting_.front();
  waiting_.pop_front();
  return stop;
}

bool Tracer::others_are_waiting() {
  // Bounded, since the tracees that need no attention are resumed and may stop again.
  for (std::size_t left = tasks_.size(); left > 0; --left) {
    int status = 0;
    const pid_t tid = ::waitpid(-1, &status, kOurTracees | WNOHANG);
    if (tid <= 0) break;
    if (const std::optional<Stop> stop = interpret(tid, status)) enqueue(*stop);
  }
  return !waiting_.empty();
}

void Tracer::resume(const Tracee& tracee) {
  const auto errand = errands_.find(tracee.tid);
  if (errand != errands_.end() && errand->second.has_returned) return end_errand(tracee.tid);
  ::ptrace(errand != errands_.end() ? PTRACE_SYSCALL : PTRACE_CONT, tracee.tid, 0, 0);
}

void Tracer::resume_to_return(const Tracee& tracee) {
  if (const auto errand = errands_.find(tracee.tid); errand != errands_.end())
    errand->second.is_awaited = true;
  ::ptrace(PTRACE_SYSCALL, tracee.tid, 0, 0);
}

std::optional<std::int64_t> Tracer::finish(const Tracee& tracee) {
  const auto ends_it = [&](const Stop& stop) {
    return stop.tracee.tid == tracee.tid && stop.kind != Stop::Kind::kEntry;
  };
  for (const Stop& stop : waiting_) {
    if (ends_it(stop)) return std::nullopt;
  }
  resume_to_return(tracee);
  while (const std::optional<Stop> stop = wait()) {
    if (stop->kind == Stop::Kind::kTick) {
      throw_if_interrupted();
      if (deadline_.passed()) break;
      continue;
    }
    if (ends_it(*stop) && stop->kind == Stop::Kind::kReturn) return stop->result;
    enqueue(*stop);
    if (ends_it(*stop)) break;
  }
  return std::nullopt;
}

void Tracer::skip(const Tracee& tracee, std::int64_t result) {
  set_result(tracee, result);
  resume(tracee);
}

void Tracer::set_result(const Tracee& tracee, std::int64_t result) {
  Registers registers(tracee.tid);
  registers.skip_call();
  registers.set_result(result);
  registers.store();
}

void Tracer::set_argument(const Stop& stop, Arg arg, std::uint64_t value) {
  Registers registers(stop.tracee.tid);
  registers.set_argument(stop.call.call->position(arg).value(), value);
  registers.store();
}

void Tracer::kill_all() noexcept {
  for (const auto& [tid, task] : tasks_) ::kill(tid, SIGKILL);
  tasks_.clear();
  waiting_.clear();
  errands_.clear();
  // A child that we have not met yet stops before its first instruction.
  while (true) {
    int status = 0;
    const pid_t tid = ::waitpid(-1, &status, kOurTracees);
    if (tid < 0 && errno != EINTR) return;
    if (tid > 0 && WIFSTOPPED(status)) ::kill(tid, SIGKILL);
  }
}

std::vector<Tracee> Tracer::tracees() const {
  std::vector<Tracee> out;
  out.reserve(tasks_.size());
  for (const auto& [tid, task] : tasks_) out.push_back(task.tracee);
  return out;
}

std::vector<Tracee> Tracer::tracees(const Program& program) const {
  std::vector<Tracee> out;
  for (const auto& [tid, task] : tasks_) {
    if (task.program == &program) out.push_back(task.tracee);
  }
  return out;
}

bool Tracer::runs(const Program& program) const {
  return !program.status || std::ranges::any_of(tasks_, [&](const auto& entry) {
    return entry.second.program == &program;
  });
}

void Tracer::kill(const Program& program) const {
  for (const Tracee& tracee : tracees(program)) ::kill(tracee.pid, SIGKILL);
}

void Tracer::enqueue(const Stop& stop) {
  // A thread that has moved on from an entry was killed there, and never makes that call.
  std::erase_if(waiting_, [&](const Stop& earlier) {
    return earlier.tracee.tid == stop.tracee.tid && earlier.kind == Stop::Kind::kEntry;
  });
  waiting_.push_back(stop);
}

// In a burst of calls, the next comes sooner than our core could sleep and wake. Returns what
// waitpid does, so 0 if no stop came.
pid_t Tracer::poll(int& status) {
  if (!has_spare_core_ || tasks_.size() > kMostPolledTasks) return 0;
  if (polls_to_skip_ > 0) {
    --polls_to_skip_;
    return 0;
  }
  const Deadline end = Deadline::after(kPollSeconds);
  pid_t tid = 0;
  while (tid == 0 && !end.passed()) tid = ::waitpid(-1, &status, kOurTracees | WNOHANG);
  if (tid == 0) polls_to_skip_ = kSkipsAfterIdlePoll;
  return tid;
}

std::optional<Stop> Tracer::wait() {
  while (true) {
    int status = 0;
    pid_t tid = poll(status);
    if (tid == 0) tid = ::waitpid(-1, &status, kOurTracees);
    if (tid < 0) return errno == EINTR ? std::optional(Stop{}) : std::nullopt;
    if (auto stop = interpret(tid, status)) return stop;
    // A storm of signals or forks must not keep the caller from its clock.
    if (deadline_.passed() || interrupt_signal() != 0) return Stop{};
  }
}

std::optional<Stop> Tracer::interpret(pid_t tid, int status) {
  Task& stopped = task(tid);
  const Tracee tracee = stopped.tracee;
  if (!WIFSTOPPED(status)) {
    if (Program* program = stopped.program; program != nullptr && tid == tracee.pid) {
      program->last_status = status;
      if (tid == program->root && !program->status) program->status = status;
    }
    tasks_.erase(tid);
    errands_.erase(tid);
    if (async_) async_->forget(tracee);
    return Stop{Stop::Kind::kGone, tracee};
  }
  const int signal = WSTOPSIG(status);
  switch (status >> 16) {
    case PTRACE_EVENT_SECCOMP: return enter(stopped);
    case PTRACE_EVENT_EXEC: {
      // The thread that called execve has taken over the leader's id.
      unsigned long former = 0;
      ::ptrace(PTRACE_GETEVENTMSG, tid, 0, &former);
      if (static_cast<pid_t>(former) != tid) tasks_.erase(static_cast<pid_t>(former));
      errands_.erase(tid);
      if (async_) async_->forget(tracee);
      resume(tracee);
      return Stop{Stop::Kind::kExec, tracee};
    }
    case PTRACE_EVENT_STOP:
      ::ptrace(signal == SIGTRAP ? PTRACE_CONT : PTRACE_LISTEN, tid, 0, 0);
      return std::nullopt;
    case 0: break;
    default:
      meet_child(tid);
      resume(tracee);
      return std::nullopt;
  }
  if (signal != kCallStop) {
    ::ptrace(PTRACE_CONT, tid, 0, signal);
    return std::nullopt;
  }
  if (const auto errand = errands_.find(tid); errand != errands_.end()) {
    errand->second.has_returned = true;
    if (!errand->second.is_awaited) {
      end_errand(tid);
      return std::nullopt;
    }
  }
  const auto info = call_info(tid);
  if (!info) return std::nullopt;
  return Stop{Stop::Kind::kReturn, tracee, stopped.call, info->exit.rval};
}

std::optional<Stop> Tracer::enter(Task& task) {
  const auto info = call_info(task.tracee.tid);
  if (!info) return std::nullopt;
  const std::uint64_t number = info->seccomp.nr;
  if (info->arch != kAuditArch || (number >= kX32Bit && number < 2 * kX32Bit)) {
    fail("{}[{}] makes 32-bit system calls, which walcrash cannot follow. Use a 64-bit build",
         task.tracee.name(), task.tracee.pid);
  }
  const Call* call = find_call(number);
  // A harmless call stops only if the tracee's own filter asks for a tracer, and it has none.
  if (call == nullptr || call->op == Op::kHarmless) {
    if (call == nullptr)
      refusals_.insert(fmt::format("the unknown system call {} got ENOSYS", number));
    skip(task.tracee, -ENOSYS);
    return std::nullopt;
  }
  task.call = {call, {}, info->instruction_pointer, info->stack_pointer};
  std::ranges::copy(info->seccomp.args, task.call.values.begin());
  if (call->op == Op::kAsync) return start_errand(task);
  Stop stop{Stop::Kind::kEntry, task.tracee, task.call};
  if (call->op != Op::kGuarded) return stop;
  guard(stop);
  return std::nullopt;
}

void Tracer::guard(const Stop& stop) {
  const Invocation& call = stop.call;
  const std::string_view name = call.call->name;
  if (name == "prctl" && call[Arg::kFlags] == 0) {
    // A process that is not dumpable is closed to us.
    refusals_.insert("prctl with PR_SET_DUMPABLE got 0, and did nothing");
    skip(stop.tracee, 0);
  } else if (name == "seccomp" && call.integer(Arg::kRequest) == SECCOMP_SET_MODE_FILTER &&
             (call[Arg::kFlags] & SECCOMP_FILTER_FLAG_NEW_LISTENER) != 0) {
    // A listener outranks a tracer, and could let calls pass unseen.
    refusals_.insert("seccomp with a listener got EINVAL");
    skip(stop.tracee, -EINVAL);
  } else if (name == "clone3" &&
             (stop.tracee.read_value<std::uint64_t>(call[Arg::kBuffer]).value_or(0) &
              CLONE_UNTRACED) != 0) {
    refusals_.insert("clone3 with CLONE_UNTRACED got ENOSYS");
    skip(stop.tracee, -ENOSYS);
  } else {
    if (name == "clone") {
      set_argument(stop, Arg::kFlags, call[Arg::kFlags] & ~std::uint64_t{CLONE_UNTRACED});
    }
    resume(stop.tracee);
  }
}

// A child's own first stop may come before or after its parent's, and so may its end.
void Tracer::meet_child(pid_t parent) {
  unsigned long child = 0;
  siginfo_t unused{};
  if (::ptrace(PTRACE_GETEVENTMSG, parent, 0, &child) == 0 &&
      ::waitid(P_PID, static_cast<id_t>(child), &unused,
               WEXITED | WNOHANG | WNOWAIT | kOurTracees) == 0) {
    task(static_cast<pid_t>(child));
  }
}

Tracer::Task& Tracer::task(pid_t tid) {
  const auto [found, added] = tasks_.try_emplace(tid);
  if (added) {
    found->second.tracee = {tid, process_of(tid)};
    found->second.program = program_of(found->second.tracee);
  }
  return found->second;
}

// We meet a child no later than its parent's stop in the fork, so the parent is still there.
Program* Tracer::program_of(const Tracee& newcomer) {
  if (programs_.size() == 1) return &programs_.front();
  const auto parent =
      tasks_.find(newcomer.tid != newcomer.pid ? newcomer.pid : newcomer.status_field("PPid"));
  return parent == tasks_.end() ? nullptr : parent->second.program;
}

}  // namespace walcrash::tracer
