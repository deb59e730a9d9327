#include "walcrash/record/server/running_server.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <set>

#include <boost/filesystem/operations.hpp>
#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/process.h"
#include "walcrash/base/text.h"

namespace walcrash::record {
namespace {

constexpr double kShortestPause = 0.005;  // seconds between two tests of readiness
constexpr double kLongestPause = 0.25;
constexpr double kDyingSeconds = 2;
constexpr std::size_t kLogLines = 10;
constexpr std::size_t kReadyLines = 2;

// The path of a socket has room for 107 bytes, of which this leaves its name 40.
std::string parent_for_sockets(const std::string& asked) {
  constexpr std::size_t kLongest = 40;
  const std::string parent = asked.empty() ? temporary_directory() : asked;
  boost::system::error_code error;
  return boost::filesystem::canonical(parent, error).size() > kLongest ? "/tmp" : parent;
}

Fd new_log(const std::string& path) {
  return open_file(path, O_RDWR | O_CREAT | O_TRUNC | O_APPEND);
}

// Each with a line end.
std::string last_lines(const Fd& log, std::size_t count) {
  constexpr std::size_t kMostBytes = 8192;
  const std::string tail = read_tail(log.get(), kMostBytes, "a server's log");
  std::vector<std::string_view> lines = lines_of(tail);
  std::erase_if(lines, [](std::string_view line) { return trim(line).empty(); });
  if (lines.empty()) return {};
  return fmt::format("{}\n", fmt::join(std::span(lines).last(std::min(count, lines.size())), "\n"));
}

bool could_not_run(int wait_status) {
  return WIFEXITED(wait_status) &&
         (WEXITSTATUS(wait_status) == 126 || WEXITSTATUS(wait_status) == 127);
}

}  // namespace

RunningServer::RunningServer(Server server, Host host, std::string directory,
                             std::vector<std::string> environment)
    : server_(std::move(server)),
      host_(std::move(host)),
      directory_(std::move(directory)),
      folder_("server", parent_for_sockets(host_.scratch_parent)),
      log_(new_log(folder_ / "log")),
      variables_{fmt::format("WALCRASH_PORT={}", port_.number()),
                 "WALCRASH_SOCKET_DIR=" + folder_ / "s", "WALCRASH_SERVER_LOG=" + folder_ / "log"},
      environment_(std::move(environment)) {
  if (::mkdir((folder_ / "s").c_str(), S_IRWXU) != 0) fail_errno("cannot make {}", folder_ / "s");
  environment_.insert(environment_.end(), variables_.begin(), variables_.end());
  environment_.push_back("PWD=" + directory_);
  environment_.push_back("WALCRASH_DIR=" + directory_);
  program_ = &start(server_.command, log_);
}

const tracer::Program& RunningServer::start(const std::string& command, const Fd& output) {
  const tracer::Program& program =
      host_.tracer->start({.command = {"/bin/sh", "-c", "--", command},
                           .working_directory = directory_,
                           .environment = environment_,
                           .stdio = {tracer::Launch::kNull, output.get(), output.get()}},
                          *host_.filter);
  forbid_core_files(program.root);
  return program;
}

// That of its command, or of the last process of a daemon.
std::optional<int> RunningServer::bad_status() const {
  if (program_->status.value_or(0) != 0) return program_->status;
  if (program_->status && program_->last_status != 0 && !runs()) return program_->last_status;
  return std::nullopt;
}

void RunningServer::wait(Deadline deadline) {
  while (!has_ended() && !deadline.passed()) host_.step();
}

// The wait status of the test, unless the server or the time ended first.
std::optional<int> RunningServer::test_readiness(Deadline deadline) {
  Fd output = scratch_file(folder_.path());
  const tracer::Program& test = start(server_.ready, output);
  while (!test.status && !has_ended() && !deadline.passed()) host_.step();
  host_.tracer->kill(test);
  if (test.status) ready_log_ = test.status == 0 ? Fd() : std::move(output);
  return test.status;
}

bool RunningServer::await_ready() {
  const Deadline deadline = Deadline::after(server_.timeout());
  for (const Stopwatch waited; !has_ended() && !deadline.passed();) {
    // A test takes the processor from the server, so a slow one is tested seldom.
    const double pause = std::clamp(waited.seconds() / 4, kShortestPause, kLongestPause);
    wait(deadline.or_sooner(Deadline::after(pause)));
    const std::optional<int> status = has_ended() ? std::nullopt : test_readiness(deadline);
    if (status == 0) return true;
    if (status && could_not_run(*status)) {
      note("the command of --ready " + describe_end(*status));
      return false;
    }
  }
  if (has_ended()) {
    ready_log_ = {};
    note(fmt::format("the server {} before it was ready", describe_end(bad_status().value_or(0))));
  } else {
    note(fmt::format("the server was not ready within {} s", server_.timeout()), /*hung=*/true);
  }
  return false;
}

const std::optional<RunningServer::Trouble>& RunningServer::trouble() {
  if (const auto status = bad_status(); status && !is_stopping_) {
    ready_log_ = {};
    note(fmt::format("the server {} after it was ready", describe_end(*status)));
  }
  return trouble_;
}

void RunningServer::await_death() {
  const Deadline deadline = Deadline::after(kDyingSeconds);
  if (!has_ended() && test_readiness(deadline) != 0) wait(deadline);
}

// Only a process whose parent is not the server's gets the signal, since a server knows best how to
// end its workers. A shell that dies of it leaves such processes in turn.
void RunningServer::stop() {
  const int signal = server_.stop_signal.value_or(SIGTERM);
  const Deadline deadline = Deadline::after(trouble() ? kDyingSeconds : server_.timeout());
  is_stopping_ = true;
  if (signal == SIGKILL) host_.tracer->kill(*program_);
  std::set<pid_t> signalled;
  while (runs() && !deadline.passed()) {
    std::set<pid_t> processes;
    for (const tracer::Tracee& tracee : host_.tracer->tracees(*program_))
      processes.insert(tracee.pid);
    for (const pid_t pid : processes) {
      if (signalled.contains(pid)) continue;
      if (processes.contains(tracer::Tracee{pid, pid}.status_field("PPid"))) continue;
      ::kill(pid, signal);
      signalled.insert(pid);
    }
    for (const Deadline next = Deadline::after(kShortestPause); runs() && !next.passed();)
      host_.step();
  }
  if (!runs()) return;
  note(fmt::format("the server did not stop within {} s of SIG{} (see --stop-signal)",
                   server_.timeout(), ::sigabbrev_np(signal)),
       /*hung=*/true);
}

void RunningServer::note(std::string text, bool hung) {
  if (trouble_) return;
  trouble_ = {std::move(text), hung, last_lines(log_, kLogLines)};
  if (ready_log_) trouble_->log += last_lines(ready_log_, kReadyLines);
}

void RunningServer::require_no_trouble() {
  if (!trouble()) return;
  fail("{}, though nothing had crashed{}{}", trouble_->text,
       trouble_->log.empty() ? "" : ". The end of its log:\n", trim(trouble_->log));
}

void run_with_server(Server server, const std::string& what, const std::string& client,
                     const std::string& directory, const std::vector<std::string>& environment,
                     Deadline deadline) {
  const tracer::Filter nothing([](const tracer::Call&) { return tracer::Trap::never(); });
  tracer::Tracer tracer(deadline);
  const auto step = [&] {
    if (deadline.passed()) fail("{} did not finish within the time limit", what);
    const std::optional<tracer::Stop> stop = tracer.next();
    if (stop && stop->kind == tracer::Stop::Kind::kEntry) tracer.resume(stop->tracee);
  };
  server.stop_signal.reset();  // what the client has done is to be kept
  RunningServer running(server, {&tracer, &nothing, step}, directory, environment);
  running.await_ready();
  running.require_no_trouble();

  const Fd output = scratch_file();
  const tracer::Program& program = running.start(client, output);
  while (!program.status && !running.trouble()) step();
  tracer.kill(program);
  if (program.status != 0) running.await_death();
  running.stop();
  running.require_no_trouble();
  if (program.status == 0) return;
  const std::string printed = last_lines(output, kLogLines);
  fail("{} {}{}{}", what, describe_end(program.status.value_or(0)), printed.empty() ? "" : ":\n",
       trim(printed));
}

}  // namespace walcrash::record
