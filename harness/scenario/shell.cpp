#include "walcrash/scenario/shell.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>
#include <vector>

#include "walcrash/base/error.h"
#include "walcrash/base/scratch.h"
#include "walcrash/base/text.h"

namespace walcrash::scenario {
namespace {

constexpr std::chrono::milliseconds kPollInterval{3};
constexpr double kGraceSeconds = 10;
constexpr std::uint64_t kTailBytes = 2000;

pid_t spawn(std::vector<std::string> words, const std::string& directory, int output) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());

  sigset_t ignored_here;
  ::sigemptyset(&ignored_here);
  ::sigaddset(&ignored_here, SIGPIPE);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &ignored_here);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = ::posix_spawn(&pid, argv[0], &actions, &attributes, argv.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot start sh in {}: {}", directory, errno_text(error));
  return pid;
}

}  // namespace

Shell::Shell(std::string what, const std::string& command, const std::string& directory,
             std::span<const std::string> environment)
    : what_(std::move(what)), output_(scratch_file()) {
  std::vector<std::string> words{"/usr/bin/env"};
  words.insert(words.end(), environment.begin(), environment.end());
  words.insert(words.end(), {"/bin/sh", "-c", command});
  pid_ = spawn(std::move(words), directory, output_.get());
}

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
