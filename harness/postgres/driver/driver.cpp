#include "walcrash/postgres/driver/driver.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <deque>
#include <latch>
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

std::optional<DriverOptions::Test> regression_test() {
  if (!variable("WALCRASH_PG_TEST")) return std::nullopt;
  return {{parse_number(required("WALCRASH_PG_SEED")).value(),
           parse_number(required("WALCRASH_PG_CHECKPOINT_PERIOD")).value()}};
}

class Driver {
 public:
  Driver()
      : scenario_(required("WALCRASH_PG_SCENARIO")),
        scripts_(parse_number(read_file(scenario_ + "/scripts")).value_or(0)),
        standby_(parse_number(variable("WALCRASH_PG_STANDBY").value_or(""))),
        promises_({.home = required("WALCRASH_PG"),
                   .sockets = required("WALCRASH_PG_SOCKETS"),
                   .live = variable("WALCRASH_PG_LIVE"),
                   .gate = variable("WALCRASH_PG_GATE"),
                   .given_commit = variable("WALCRASH_PG_COMMIT").value_or("on"),
                   .standby = standby_.has_value(),
                   .faults = variable("WALCRASH_PG_FAULTS").has_value(),
                   .test = regression_test()}),
        second_(promises_.options()),
        turns_(scripts_),
        listener_(Wire::listen(promises_.options().sockets + "/driver")) {}

  [[noreturn]] void run() {
    const std::string influences = read_file(scenario_ + "/influences");
    for (const std::string_view line : lines_of(influences)) promises_.read(line);
    promises_.announce_start();
    for (std::size_t i = 1; i <= scripts_; ++i) {
      psqls_.emplace_back(required("WALCRASH_BUILD") + "/psql", file_of(scenario_, "script", i),
                          promises_.options().sockets + "/driver");
    }
    in_background([this] { accept_clients(); });
    if (standby_) in_background([this] { watch_standby(); });
    std::latch ended(static_cast<std::ptrdiff_t>(scripts_));
    for (std::size_t i = 0; i < scripts_; ++i) {
      in_background([this, i, &ended] {
        if (const int status = psqls_[i].follow(); status != 0) give_up(status);
        turns_.end_script(i);
        ended.count_down();
      });
    }
    ended.wait();
    second_.finish();
    promises_.announce_end();
    if (standby_) {
      promises_.catch_up();
    } else if (promises_.options().gate) {
      promises_.end_gated_run(variable("WALCRASH_PG_LAST_CHECKPOINT").has_value());
    }
    std::_Exit(0);
  }

  // Every error ends the whole driver, and each psql with it.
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
    for (const Psql& psql : psqls_) psql.kill();
    std::_Exit(status);
  }

  template <typename Work>
  void in_background(Work work) const {
    std::thread([this, work = std::move(work)]() mutable { guarded(work); }).detach();
  }

  void accept_clients() {
    while (true) {
      Fd client(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!client) fail_errno("cannot take a client's connection");
      ucred peer{};
      socklen_t size = sizeof peer;
      ::getsockopt(client.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
      std::optional<Session::OfScript> script;
      for (std::size_t i = 0; i < scripts_; ++i) {
        if (psqls_[i].pid() == peer.pid) script = {&psqls_[i], i, &turns_, &second_};
      }
      in_background([session = Session(Wire(std::move(client)), promises_, script)]() mutable {
        session.run();
      });
    }
  }

  // Without it, a commit would wait for ever.
  void watch_standby() const {
    while (::kill(static_cast<pid_t>(standby_.value_or(0)), 0) == 0) {
      ::poll(nullptr, 0, kWatchMilliseconds);
    }
    give_up(kStandbyStopped);
  }

  std::string scenario_;
  std::size_t scripts_;
  std::optional<std::uint64_t> standby_;  // its process
  Promises promises_;
  SecondConnection second_;
  Turns turns_;
  Fd listener_;
  std::deque<Psql> psqls_;
};

}  // namespace

std::string file_of(const std::string& folder, std::string_view part, std::size_t number) {
  return fmt::format("{}/{}-{:03}.sql", folder, part, number);
}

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
