#include "walcrash/base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash {

std::vector<std::string> environment_with(std::span<const std::string> settings) {
  std::vector<std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) all.emplace_back(*entry);
  for (const std::string& setting : settings) {
    const std::string prefix = setting.substr(0, setting.find('=')) + "=";
    std::erase_if(all, [&](const std::string& old) { return old.starts_with(prefix); });
    all.push_back(setting);
  }
  return all;
}

std::string search_path(std::span<const std::string> settings) {
  const char* ours = std::getenv("PATH");
  std::string path = ours != nullptr ? ours : "/usr/local/bin:/usr/bin:/bin";
  for (const std::string& setting : settings) {
    if (setting.starts_with("PATH=")) path = setting.substr(setting.find('=') + 1);
  }
  return path;
}

std::optional<std::string> find_program(const std::string& name,
                                        std::span<const std::string> settings,
                                        const std::string& directory) {
  if (name.find('/') != std::string::npos) return name;
  const std::string path = search_path(settings);
  for (const std::string_view folder : split(path, ':')) {
    std::string candidate = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
    const bool from_here = candidate.starts_with('/') || directory.empty();
    const std::string ours = from_here ? candidate : fmt::format("{}/{}", directory, candidate);
    struct stat status{};
    if (::stat(ours.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
        ::access(ours.c_str(), X_OK) == 0) {
      return candidate;
    }
  }
  return std::nullopt;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

pid_t start_process(std::vector<std::string> command, int output, const std::string& directory,
                    std::span<const std::string> settings) {
  std::vector<std::string> environment = environment_with(settings);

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
  const int error = ::posix_spawn(&pid, command.front().c_str(), &actions, &attributes,
                                  c_strings(command).data(), c_strings(environment).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot start {} in {}: {}", command.front(), directory, errno_text(error));
  return pid;
}

int wait_for(pid_t pid) {
  int status = 0;
  while (::waitpid(pid, &status, __WALL) < 0) {
    if (errno != EINTR) fail_errno("cannot wait for process {}", pid);
  }
  return status;
}

std::string describe_end(int wait_status) {
  if (!WIFSIGNALED(wait_status))
    return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  const char* name = ::sigabbrev_np(WTERMSIG(wait_status));
  return name != nullptr ? fmt::format("was killed by SIG{}", name)
                         : fmt::format("was killed by signal {}", WTERMSIG(wait_status));
}

void forbid_core_files(pid_t pid) {
  rlimit limit{};
  ::getrlimit(RLIMIT_CORE, &limit);
  limit.rlim_cur = 0;
  ::prlimit(pid, RLIMIT_CORE, &limit, nullptr);
}

}  // namespace walcrash
