#include "walcrash/postgres/driver/psql.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::postgres {

// What it prints is not wanted. Descriptor 3 lets a scenario's own commands print marks. A
// regression test expects errors.
Psql::Psql(const std::string& program, std::string script, const std::string& host)
    : script_(std::move(script)), name_(read_file(script_ + ".name")) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno("cannot make a pipe");
  messages_ = Fd(ends[0]);
  const Fd write_end(ends[1]);
  std::array<std::string, 6> words{
      "/bin/sh",
      "-c",
      R"(PGHOST=$2 exec "$0" -Xq -v ON_ERROR_STOP=1 -v spare_dir="$WALCRASH_PG_SPARE" )"
      R"(${WALCRASH_PG_TEST:+-v ON_ERROR_STOP=0} -f "$1" 3>&1 >/dev/null </dev/null)",
      program,
      script_,
      host};
  std::array<char*, words.size() + 1> argv{};
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, write_end.get(), STDERR_FILENO);
  const int error = ::posix_spawn(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot start psql: {}", errno_text(error));
  process_ = Fd(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
  if (!process_) fail_errno("cannot watch psql");
}

void Psql::kill() const {
  ::syscall(SYS_pidfd_send_signal, process_.get(), SIGKILL, nullptr, 0);
}

// A command that it has started may keep the pipe open. A timeout here would keep the gate closed.
int Psql::follow() {
  std::string unread;
  while (true) {
    std::array<pollfd, 2> both{{{messages_.get(), POLLIN, 0}, {process_.get(), POLLIN, 0}}};
    if (::poll(both.data(), both.size(), -1) < 0) continue;
    // Its last words may have come between the two looks of that call.
    if (::poll(both.data(), 1, 0) == 0) break;
    std::array<char, 4096> buffer{};
    const ssize_t count = ::read(messages_.get(), buffer.data(), buffer.size());
    if (count <= 0) break;
    unread.append(buffer.data(), static_cast<std::size_t>(count));
    for (std::size_t end = 0; (end = unread.find('\n')) != std::string::npos;) {
      take_message(unread.substr(0, end));
      unread.erase(0, end + 1);
    }
  }
  int status = 0;
  return ::waitpid(pid_, &status, 0) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

std::string Psql::take_place() {
  constexpr std::chrono::seconds kLongestWait{120};
  std::unique_lock lock(mutex_);
  if (!answered_.wait_for(lock, kLongestWait, [&] { return !places_.empty(); })) {
    fail("psql does not say where in the script it is");
  }
  std::string place = std::move(places_.front());
  places_.pop_front();
  return place;
}

// As in "psql:FILE:LINE: NOTICE:  TEXT".
void Psql::take_message(std::string line) {
  constexpr std::string_view kProgram = "psql:";
  if (const std::size_t at = line.find(kProgram); at != std::string::npos) {
    if (at == 0 || line.ends_with(kQuestion)) line.erase(0, at + kProgram.size());
  }
  if (line.starts_with(script_)) line.replace(0, script_.size(), name_);
  if (!line.ends_with(kQuestion))
    return write_all(STDERR_FILENO, line + "\n", "the standard error");
  const std::scoped_lock lock(mutex_);
  places_.push_back(printable(line.substr(0, line.rfind(": NOTICE"))));
  answered_.notify_one();
}

}  // namespace walcrash::postgres
