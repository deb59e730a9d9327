#include "walcrash/tracer/spawn.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/process.h"
#include "walcrash/tracer/machine.h"

namespace walcrash::tracer {
namespace {

constexpr long kTraceOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                               PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                               PTRACE_O_TRACEEXEC;
constexpr std::size_t kStackSize = std::size_t{64} << 10U;
constexpr std::string_view kWhatToAllow =
    "walcrash needs ptrace and seccomp. In a container allow them (docker run --cap-add SYS_PTRACE "
    "--security-opt seccomp=unconfined); on a host set kernel.yama.ptrace_scope to 0 or 1; and do "
    "not run walcrash under strace -f or another walcrash";

enum class Phase : std::uint8_t { kNone, kDirectory, kFilter, kExecute };

// Shared with the child, which runs in our memory until its execve.
struct Plan {
  const char* program = nullptr;
  char** arguments = nullptr;  // with room for one more in front
  char** environment = nullptr;
  const char* directory = nullptr;
  int stdio[3] = {};  // all above 2
  int go[2] = {};     // a pipe: the parent writes a byte once it traces the child
  bool inherit_descriptors = false;
  sock_fprog filter{};
  volatile Phase failed = Phase::kNone;
  volatile long error = 0;
};

#define WALCRASH_BARE __attribute__((no_sanitize("address", "undefined")))

WALCRASH_BARE long word(const void* pointer) {
  return reinterpret_cast<long>(pointer);
}

WALCRASH_BARE int give_up(Plan& plan, Phase phase, long result) {
  plan.failed = phase;
  plan.error = -result;
  return 127;
}

WALCRASH_BARE void reset_signals() {
  static constexpr std::uint64_t kZeros[4] = {};  // SIG_DFL, and the empty set
  for (int signal = 1; signal < NSIG; ++signal) {
    raw_call(SYS_rt_sigaction, signal, word(kZeros), 0, sizeof kZeros[0]);
  }
  raw_call(SYS_rt_sigprocmask, SIG_SETMASK, word(kZeros), 0, sizeof kZeros[0]);
}

WALCRASH_BARE long install(const sock_fprog& filter) {
  // Without SPEC_ALLOW, older kernels slow a filtered process down to mitigate Spectre.
  constexpr long kFlags = SECCOMP_FILTER_FLAG_SPEC_ALLOW;
  const long result = raw_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, kFlags, word(&filter));
  if (result != -EACCES) return result;
  raw_call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1);
  return raw_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, kFlags, word(&filter));
}

// It shares even errno with the parent, so it must not enter the C library.
WALCRASH_BARE int child(void* argument) {
  Plan& plan = *static_cast<Plan*>(argument);
  raw_call(SYS_close, plan.go[1]);
  char byte = 0;
  if (raw_call(SYS_read, plan.go[0], word(&byte), 1) != 1) return 127;
  raw_call(SYS_setsid);
  for (int fd = 0; fd < 3; ++fd) raw_call(SYS_dup3, plan.stdio[fd], fd);
  if (!plan.inherit_descriptors) raw_call(SYS_close_range, 3, ~0U);
  if (plan.directory != nullptr) {
    const long result = raw_call(SYS_chdir, word(plan.directory));
    if (result < 0) return give_up(plan, Phase::kDirectory, result);
  }
  reset_signals();
  if (const long result = install(plan.filter); result < 0) {
    return give_up(plan, Phase::kFilter, result);
  }
  long result =
      raw_call(SYS_execve, word(plan.program), word(plan.arguments + 1), word(plan.environment));
  if (result == -ENOEXEC) {  // a script without #!, as in execvp
    plan.arguments[1] = const_cast<char*>(plan.program);
    result =
        raw_call(SYS_execve, word(plan.arguments[0]), word(plan.arguments), word(plan.environment));
  }
  return give_up(plan, Phase::kExecute, result);
}

// A copy that the child's dup3 of another descriptor cannot close.
Fd above_stdio(int fd) {
  Fd copy(fd == Launch::kNull ? -1 : ::fcntl(fd, F_DUPFD_CLOEXEC, 3));
  if (!copy) copy = Fd(::fcntl(open_file("/dev/null", O_RDWR).get(), F_DUPFD_CLOEXEC, 3));
  if (!copy) fail_errno("cannot duplicate a descriptor");
  return copy;
}

pid_t start(Plan& plan, char* stack) {
  // Our handlers must not run in the child.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = ::clone(child, stack + kStackSize, CLONE_VM | SIGCHLD, &plan);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (pid < 0) fail_errno("cannot start a process");
  if (::ptrace(PTRACE_SEIZE, pid, 0, kTraceOptions) == 0 && ::write(plan.go[1], "", 1) == 1) {
    return pid;
  }
  const int error = errno;
  ::kill(pid, SIGKILL);
  wait_for(pid);
  fail("cannot trace a process: {}. {}", errno_text(error), kWhatToAllow);
}

// False if the child ended first.
bool run_to_exec(pid_t pid) {
  for (int status = wait_for(pid); WIFSTOPPED(status); status = wait_for(pid)) {
    const int event = status >> 16;
    if (event == PTRACE_EVENT_EXEC) return true;
    ::ptrace(PTRACE_CONT, pid, 0, event == 0 ? WSTOPSIG(status) : 0);
  }
  return false;
}

[[noreturn]] void explain(const Plan& plan, const std::string& name) {
  const std::string why = errno_text(static_cast<int>(plan.error));
  if (plan.failed == Phase::kDirectory) fail("cannot run {} in {}: {}", name, plan.directory, why);
  if (plan.failed == Phase::kFilter) fail("cannot filter calls: {}. {}", why, kWhatToAllow);
  fail("cannot run {}: {}", name, plan.failed == Phase::kExecute ? why : "it was killed");
}

}  // namespace

pid_t spawn_traced(const Launch& launch, const Filter& filter) {
  if (launch.command.empty()) fail("there is no command to run");
  const std::string& name = launch.command.front();
  const auto program = find_program(name, launch.environment, launch.working_directory);
  if (!program) fail("cannot run {}: it is not on PATH. Give its path, as in ./{}", name, name);
  std::vector<std::string> environment = environment_with(launch.environment);
  std::vector<std::string> words = launch.command;
  words.insert(words.begin(), "/bin/sh");
  std::vector<char*> word_pointers = c_strings(words);
  std::vector<char*> environment_pointers = c_strings(environment);
  const std::array stdio{above_stdio(launch.stdio[0]), above_stdio(launch.stdio[1]),
                         above_stdio(launch.stdio[2])};
  Plan plan{
      .program = program->c_str(),
      .arguments = word_pointers.data(),
      .environment = environment_pointers.data(),
      .directory = launch.working_directory.empty() ? nullptr : launch.working_directory.c_str(),
      .stdio = {stdio[0].get(), stdio[1].get(), stdio[2].get()},
      .inherit_descriptors = launch.inherit_descriptors,
      .filter = {static_cast<std::uint16_t>(filter.program().size()),
                 const_cast<sock_filter*>(filter.program().data())}};
  if (::pipe2(plan.go, O_CLOEXEC) != 0) fail_errno("cannot make a pipe");
  const std::array go{Fd(plan.go[0]), Fd(plan.go[1])};
  const auto stack = std::make_unique_for_overwrite<char[]>(kStackSize);

  const pid_t pid = start(plan, stack.get());
  if (!run_to_exec(pid)) explain(plan, name);
  return pid;
}

}  // namespace walcrash::tracer
