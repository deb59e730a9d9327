#include "walcrash/postgres/driver/driver.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/postgres/driver/session.h"

namespace walcrash::postgres {
namespace {

constexpr int kScriptFailed = 3;  // as psql has it
constexpr int kStandbyStopped = 4;
constexpr int kWatchMilliseconds = 50;

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? std::nullopt : std::optional<std::string>(value);
}

std::string required(const char* name) {
  const std::optional<std::string> value = variable(name);
  if (!value)
    fail("{} is for walcrash's own use; give a script with `postgres --sql`", kDriverArgument);
  return *value;
}

class Driver {
 public:
  Driver()
      : scenario_(required("WALCRASH_PG_SCENARIO")),
        script_(scenario_ + "/script.sql"),
        script_name_(read_file(script_ + ".name")),
        standby_(parse_number(variable("WALCRASH_PG_STANDBY").value_or(""))),
        promises_({.home = required("WALCRASH_PG"),
                   .sockets = required("WALCRASH_PG_SOCKETS"),
                   .live = variable("WALCRASH_PG_LIVE"),
                   .standby = standby_.has_value(),
                   .faults = variable("WALCRASH_PG_FAULTS").has_value()}),
        listener_(Wire::listen(promises_.options().sockets + "/driver")) {}

  [[noreturn]] void run() {
    for (const char* setup : {"/setup-1.sql", "/setup-2.sql"}) {
      promises_.read(read_file(scenario_ + setup));
    }
    promises_.announce_start();
    start_psql();
    in_background([this] { accept_clients(); });
    if (standby_) in_background([this] { watch_standby(); });
    const int status = follow_psql();
    if (status == 0 && standby_) promises_.catch_up();
    std::_Exit(status);
  }

  // Every error ends the whole driver, and psql with it.
  template <typename Work>
  void guarded(Work& work) const {
    try {
      work();
    } catch (const Error& error) {
      write_all(STDERR_FILENO, fmt::format("{}\n", error.what()), "the standard error");
      give_up(kScriptFailed);
    }
  }

 private:
  [[noreturn]] void give_up(int status) const {
    if (psql_ != 0) ::kill(psql_, SIGKILL);
    std::_Exit(status);
  }

  template <typename Work>
  void in_background(Work work) const {
    std::thread([this, work = std::move(work)]() mutable { guarded(work); }).detach();
  }

  // What it prints is not wanted. Descriptor 3 lets a scenario's own commands print marks.
  void start_psql() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno("cannot make a pipe");
    messages_ = Fd(ends[0]);
    const Fd write_end(ends[1]);
    std::array<std::string, 6> words{
        "/bin/sh",
        "-c",
        R"(PGHOST=$2/driver exec "$0" -Xq -v ON_ERROR_STOP=1 -f "$1" 3>&1 >/dev/null </dev/null)",
        required("WALCRASH_BUILD") + "/psql",
        script_,
        promises_.options().sockets};
    std::array<char*, words.size() + 1> argv{};
    std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, write_end.get(), STDERR_FILENO);
    const int error = ::posix_spawn(&psql_, argv[0], &actions, nullptr, argv.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    if (error != 0) fail("cannot start psql: {}", errno_text(error));
  }

  void accept_clients() {
    while (true) {
      Fd client(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!client) fail_errno("cannot take a client's connection");
      ucred peer{};
      socklen_t size = sizeof peer;
      ::getsockopt(client.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
      in_background(
          [session = Session(Wire(std::move(client)), promises_,
                             peer.pid == psql_ ? &places_ : nullptr)]() mutable { session.run(); });
    }
  }

  // Without it, a commit would wait for ever.
  void watch_standby() const {
    while (::kill(static_cast<pid_t>(standby_.value_or(0)), 0) == 0) {
      ::poll(nullptr, 0, kWatchMilliseconds);
    }
    give_up(kStandbyStopped);
  }

  // Reads psql's messages until it ends. A command that it has started may keep the pipe open.
  int follow_psql() {
    std::string unread;
    std::optional<int> status;
    while (true) {
      pollfd pipe{messages_.get(), POLLIN, 0};
      ::poll(&pipe, 1, status ? 0 : kWatchMilliseconds);
      std::array<char, 4096> buffer{};
      const ssize_t count = pipe.revents == 0 ? 0 : ::read(pipe.fd, buffer.data(), buffer.size());
      if (count > 0) {
        unread.append(buffer.data(), static_cast<std::size_t>(count));
        for (std::size_t end = 0; (end = unread.find('\n')) != std::string::npos;) {
          take_message(unread.substr(0, end));
          unread.erase(0, end + 1);
        }
      } else if (status) {
        return WIFEXITED(*status) ? WEXITSTATUS(*status) : 1;
      } else if (int ended = 0; ::waitpid(psql_, &ended, pipe.revents == 0 ? WNOHANG : 0) > 0) {
        status = ended;
      }
    }
  }

  // As in "psql:FILE:LINE: NOTICE:  TEXT".
  void take_message(std::string line) {
    constexpr std::string_view kProgram = "psql:";
    if (const std::size_t at = line.find(kProgram); at != std::string::npos) {
      if (at == 0 || line.ends_with(Places::kQuestion)) line.erase(0, at + kProgram.size());
    }
    if (line.starts_with(script_)) line.replace(0, script_.size(), script_name_);
    if (line.ends_with(Places::kQuestion)) {
      places_.add(printable(line.substr(0, line.rfind(": NOTICE"))));
    } else {
      write_all(STDERR_FILENO, line + "\n", "the standard error");
    }
  }

  std::string scenario_;
  std::string script_;
  std::string script_name_;
  std::optional<std::uint64_t> standby_;  // its process
  Promises promises_;
  Places places_;
  Fd listener_;
  Fd messages_;
  pid_t psql_ = 0;
};

}  // namespace

void drive() {
  ::prctl(PR_SET_NAME, "sql-driver");
  try {
    Driver driver;
    const auto run = [&] { driver.run(); };
    driver.guarded(run);
  } catch (const Error& error) {
    write_all(STDERR_FILENO, fmt::format("walcrash: {}\n", error.what()), "the standard error");
  }
  std::_Exit(2);
}

}  // namespace walcrash::postgres
