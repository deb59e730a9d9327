#include "walcrash/scenario/child_process.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "walcrash/base/error.h"
#include "walcrash/base/scratch.h"
#include "walcrash/base/stop.h"
#include "walcrash/base/text.h"

namespace walcrash::scenario {
namespace {

constexpr std::chrono::milliseconds kPollInterval{3};
constexpr std::uint64_t kTailBytes = 4000;

// Nothing may unwind from here into the parent's frames, whose destructors remove its files.
int run_child(const std::function<int(int)>& work, int output, pid_t parent) noexcept {
  try {
    catch_interrupts();
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (::getppid() != parent) throw Interrupted();
    return work(output);
  } catch (const std::exception& error) {
    ::dprintf(output, "%s\n", error.what());
    return ChildProcess::kThrew;
  }
}

}  // namespace

ChildProcess::ChildProcess(const std::function<int(int output)>& work) : output_(scratch_file()) {
  const pid_t parent = ::getpid();
  pid_ = ::fork();
  if (pid_ < 0) fail_errno("cannot start a process");
  if (pid_ == 0) ::_exit(run_child(work, output_.get(), parent));
}

ChildProcess::~ChildProcess() {
  if (status_) return;
  ::kill(pid_, SIGTERM);
  while (::waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<int> ChildProcess::poll() {
  if (status_) return status_;
  int status = 0;
  const pid_t ended = ::waitpid(pid_, &status, WNOHANG);
  if (ended != 0) status_ = ended == pid_ ? shell_status(status) : -1;
  throw_if_interrupted();
  if (!status_) std::this_thread::sleep_for(kPollInterval);
  return status_;
}

std::string ChildProcess::output_tail() const {
  return std::string(trim(read_tail(output_.get(), kTailBytes, "the output of a process")));
}

int shell_status(int wait_status) {
  constexpr int kSignalled = 128;
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : kSignalled + WTERMSIG(wait_status);
}

}  // namespace walcrash::scenario
