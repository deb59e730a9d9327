#include "walcrash/scenario/shell.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "walcrash/base/error.h"
#include "walcrash/base/process.h"
#include "walcrash/base/scratch.h"
#include "walcrash/base/text.h"

namespace walcrash::scenario {
namespace {

constexpr std::chrono::milliseconds kPollInterval{3};
constexpr double kGraceSeconds = 10;
constexpr std::uint64_t kTailBytes = 2000;

}  // namespace

Shell::Shell(std::string what, const std::string& command, const std::string& directory,
             std::span<const std::string> environment)
    : what_(std::move(what)),
      output_(scratch_file()),
      pid_(start_process({"/bin/sh", "-c", command}, output_.get(), directory, environment)) {}

Shell::~Shell() {
  ::kill(-pid_, SIGTERM);
  const Deadline grace = Deadline::after(kGraceSeconds);
  while (!status() && !grace.passed()) std::this_thread::sleep_for(kPollInterval);
  ::kill(-pid_, SIGKILL);
  while (::waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Shell::finish(Deadline deadline) {
  std::optional<int> code = status();
  for (; !code; code = status()) pause(deadline);
  if (*code != 0) fail("{} exited with status {}{}", what_, *code, output_tail());
}

void Shell::await_line(std::string_view line, Deadline deadline) {
  while (!output_tail().ends_with(fmt::format("\n{}", line))) {
    if (status()) fail("{} ended before it was ready{}", what_, output_tail());
    pause(deadline);
  }
}

std::optional<int> Shell::status() const {
  constexpr int kSignalled = 128;
  siginfo_t info{};
  if (::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0) return -1;
  if (info.si_pid == 0) return std::nullopt;
  return info.si_code == CLD_EXITED ? info.si_status : kSignalled + info.si_status;
}

void Shell::pause(Deadline deadline) const {
  throw_if_interrupted();
  if (deadline.passed()) fail("{} did not finish within the time limit{}", what_, output_tail());
  std::this_thread::sleep_for(kPollInterval);
}

std::string Shell::output_tail() const {
  struct stat file{};
  ::fstat(output_.get(), &file);
  const auto size = static_cast<std::uint64_t>(file.st_size);
  std::string tail(std::min(size, kTailBytes), '\0');
  tail.resize(read_at(output_.get(), size - tail.size(), tail, what_));
  return trim(tail).empty() ? "" : fmt::format(":\n{}", trim(tail));
}

}  // namespace walcrash::scenario
