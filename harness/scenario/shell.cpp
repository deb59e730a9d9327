#include "walcrash/scenario/shell.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <thread>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/process.h"
#include "walcrash/base/text.h"

namespace walcrash::scenario {
namespace {

constexpr std::chrono::milliseconds kReapInterval{10};
// From SIGTERM to SIGKILL: for the shell, and for what it leaves behind.
constexpr double kShellGraceSeconds = 10;
constexpr double kOrphanGraceSeconds = 2;

std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  for (const std::string& name : list_directory("/proc")) {
    const auto pid = static_cast<pid_t>(parse_number(name).value_or(0));
    siginfo_t info{};
    if (pid > 0 &&
        ::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) == 0) {
      children.push_back(pid);
    }
  }
  return children;
}

// The parent of the shell, and then of each orphan below it, whatever session that has made.
class Supervisor {
 public:
  Supervisor(const std::string& command, const std::string& directory,
             std::span<const std::string> environment, int output) {
    ::setsid();
    if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) fail_errno("cannot supervise a shell");
    shell_ = start_process({"/bin/sh", "-c", command}, output, directory, environment);
    // Whoever waits for the end of one of walcrash's pipes must not wait for this process.
    ::syscall(SYS_close_range, 0, ~0U, 0);
  }

  // Returns the shell's status.
  int run() {
    sigset_t wanted;
    ::sigemptyset(&wanted);
    for (const int signal : {SIGCHLD, SIGTERM}) ::sigaddset(&wanted, signal);
    ::sigprocmask(SIG_BLOCK, &wanted, nullptr);
    while (reap() && !status_ && interrupt_signal() == 0) {
      if (::sigwaitinfo(&wanted, nullptr) == SIGTERM) break;
    }
    ask_all_to_end();
    kill_all();
    return status_.value_or(ChildProcess::kThrew);
  }

 private:
  // False if no child is left.
  bool reap() {
    int status = 0;
    pid_t pid = 0;
    while ((pid = ::waitpid(-1, &status, WNOHANG)) > 0) {
      if (pid == shell_) status_ = shell_status(status);
    }
    return pid == 0;
  }

  void ask_all_to_end() {
    std::set<pid_t> asked;  // process groups
    const Deadline last = Deadline::after(kShellGraceSeconds);
    Deadline grace = Deadline::after(kOrphanGraceSeconds);
    while (reap() && !grace.or_sooner(last).passed()) {
      for (const pid_t child : own_children()) {
        const pid_t group = ::getpgid(child);
        if (group > 1 && asked.insert(group).second) ::kill(-group, SIGTERM);
      }
      std::this_thread::sleep_for(kReapInterval);
      if (!status_) grace = Deadline::after(kOrphanGraceSeconds);
    }
  }

  // Each death hands us the next generation. One that took another user's id is beyond us.
  void kill_all() {
    for (bool killed = true; killed && reap();) {
      killed = false;
      for (const pid_t child : own_children()) killed |= ::kill(child, SIGKILL) == 0;
      std::this_thread::sleep_for(kReapInterval);
    }
  }

  pid_t shell_ = 0;
  std::optional<int> status_;
};

}  // namespace

Shell::Shell(std::string what, const std::string& command, const std::string& directory,
             std::span<const std::string> environment)
    : what_(std::move(what)), supervisor_([&](int output) {
        return Supervisor(command, directory, environment, output).run();
      }) {}

void Shell::finish(Deadline deadline) {
  std::optional<int> status;
  while (!status) status = poll(deadline);
  if (*status != 0) fail("{} exited with status {}{}", what_, *status, output_tail());
}

void Shell::await_line(std::string_view line, Deadline deadline) {
  while (!output_tail().ends_with(fmt::format("\n{}", line))) {
    if (poll(deadline)) fail("{} ended before it was ready{}", what_, output_tail());
  }
}

std::optional<int> Shell::poll(Deadline deadline) {
  const std::optional<int> status = supervisor_.poll();
  if (!status && deadline.passed()) {
    fail("{} did not finish within the time limit{}", what_, output_tail());
  }
  return status;
}

std::string Shell::output_tail() const {
  const std::string tail = supervisor_.output_tail();
  return tail.empty() ? "" : ":\n" + tail;
}

}  // namespace walcrash::scenario
