#include "fixture.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "walcrash/base/error.h"
#include "walcrash/explore/prover.h"
#include "walcrash/record/record.h"

namespace walcrash::test {
namespace {

constexpr uid_t kNobody = 65534;
constexpr gid_t kSecondGroup = 2;
// Names a copy of check_probe, for a user who may not enter the build tree.
constexpr const char* kProbeVariable = "CHECK_PROBE";

std::string failure_of(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

Recorded::Recorded(const std::string& setup, const std::string& workload)
    : path_(fmt::format("PATH={}:{}", sandbox_.path("bin"), std::getenv("PATH"))) {
  sandbox_.must(fmt::format("mkdir bin d && ln -s \"${{{}:-{}}}\" bin/probe && cd d && set -e\n{}",
                            kProbeVariable, PROBE, setup));
  trace_ = std::make_shared<trace::Trace>(record::record({.directories = {sandbox_.path("d")},
                                                          .command = {"sh", "-ec", workload},
                                                          .working_directory = sandbox_.path("d"),
                                                          .environment = {path_},
                                                          .quiet = true})
                                              .trace);
}

std::unique_ptr<sim::View> Recorded::first_state() const {
  return sim::intact_state(trace_, 0);
}

std::unique_ptr<sim::View> Recorded::last_state() const {
  return sim::intact_state(trace_, trace_->events.size());
}

search::Checks Recorded::checks(check::Commands commands) const {
  commands.recording = trace_->recording;
  commands.environment.push_back(path_);
  return check::command_checks(commands);
}

result::Result Recorded::prove(const check::Commands& commands, unsigned sector) const {
  return explore::Prover(trace_, checks(commands))
      .prove(model::load("linux"), {.sector = sector, .repair = false});
}

search::Answer Recorded::ask(const check::Commands& commands, Deadline deadline) const {
  return checks(commands).make_checker()->run(0, *last_state(), deadline);
}

check::Commands observing(const std::string& command) {
  return {.observe = command};
}

check::Commands checking(const std::string& command) {
  return {.checks = {command}};
}

std::string as_ordinary_user(const std::function<void()>& work) {
  if (::geteuid() != 0) return failure_of(work);
  const Sandbox shared;
  shared.must(fmt::format("cp {} probe && chmod 755 probe", PROBE));
  const pid_t child = ::fork();
  if (child == 0) {
    ::setenv(kProbeVariable, shared.path("probe").c_str(), 1);
    ::setenv("TMPDIR", shared.path().c_str(), 1);
    ::setenv("PATH", "/usr/bin:/bin", 1);
    const bool dropped = ::chdir("/") == 0 && ::setgroups(1, &kSecondGroup) == 0 &&
                         ::setgid(kNobody) == 0 && ::setuid(kNobody) == 0 &&
                         ::prctl(PR_SET_DUMPABLE, 1) == 0;
    shared.write("failure", dropped ? failure_of(work) : "cannot drop root");
    ::_exit(0);
  }
  ::waitpid(child, nullptr, 0);
  return shared.read("failure");
}

}  // namespace walcrash::test
