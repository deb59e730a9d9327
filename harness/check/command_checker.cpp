#include "walcrash/check/command_checker.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <set>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/check/capture.h"
#include "walcrash/check/reads/watcher.h"
#include "walcrash/record/record.h"

namespace walcrash::check {
namespace {

constexpr const char* kShell = "/bin/sh";

std::string failure_of(int status) {
  if (WIFSIGNALED(status)) {
    const char* name = ::sigabbrev_np(WTERMSIG(status));
    return name != nullptr ? fmt::format("was killed by SIG{}", name)
                           : fmt::format("was killed by signal {}", WTERMSIG(status));
  }
  const int code = WEXITSTATUS(status);
  const char* meaning = "";
  if (code == 126) meaning = " (a command could not be executed)";
  if (code == 127)
    meaning = " (a command was not found; a relative path starts in the crash state)";
  return fmt::format("exited with status {}{}", code, meaning);
}

// The kernel would write a core file into the state, unseen.
void forbid_core_files(pid_t pid) {
  rlimit limit{};
  ::getrlimit(RLIMIT_CORE, &limit);
  limit.rlim_cur = 0;
  ::prlimit(pid, RLIMIT_CORE, &limit, nullptr);
}

std::string names_of(const std::vector<tracer::Tracee>& tracees) {
  std::set<std::string> names;
  for (const tracer::Tracee& tracee : tracees) names.insert(tracee.name());
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

CommandChecker::CommandChecker(std::shared_ptr<const Plan> plan)
    : plan_(std::move(plan)),
      environment_(plan_->live.diversions()),
      workspace_(plan_->live.scratch_parent()) {
  const std::vector<std::string>& given = plan_->commands.environment;
  environment_.insert(environment_.end(), given.begin(), given.end());
}

search::Answer CommandChecker::run(std::size_t check, sim::View& state, Deadline deadline) {
  if (deadline.passed()) throw search::OutOfTime();
  const Check& chosen = plan_->checks.at(check);
  workspace_.show(state);
  // An observer's standard error is no part of what it observes.
  Capture out(workspace_.home_path());
  std::optional<Capture> errors;
  if (plan_->commands.observe) errors.emplace(workspace_.home_path());
  const tracer::Launch launch{
      .command = {kShell, "-c", "--", chosen.command},
      .working_directory = workspace_.state_path(),
      .environment = environment(chosen, state),
      .stdio = {tracer::Launch::kNull, out.fd(), errors ? errors->fd() : out.fd()}};
  const int status = trace(chosen, launch, state, deadline);

  const Printout& printed = out.finish();
  search::Answer answer{.ok = status == 0, .output = printed.excerpt()};
  if (!answer.ok) answer.failure = failure_of(status);
  if (errors) {
    answer.observation = printed.identity();
    answer.output += errors->finish().excerpt();
  }
  return answer;
}

int CommandChecker::trace(const Check& check, const tracer::Launch& launch, sim::View& state,
                          Deadline deadline) {
  const Deadline timeout = Deadline::after(plan_->commands.timeout_seconds);
  Watcher watcher(state, workspace_, plan_->live, outside_);
  try {
    const Cores::Lease core(*plan_->cores);
    tracer::Tracer tracer(launch, plan_->filter, deadline.or_sooner(timeout));
    forbid_core_files(tracer.root());
    while (!tracer.status()) {
      const auto stop = tracer.next();
      ensure(stop.has_value(), "a checker that has ended has a status");
      if (stop->kind == tracer::Stop::Kind::kEntry) {
        StoppedCall call(tracer, *stop);
        watcher.follow(call);
        call.release();
      } else if (deadline.passed()) {
        throw search::OutOfTime();
      } else if (timeout.passed() && !tracer.status()) {
        fail(
            "the checker `{}` timed out: it did not finish in {} s (still running: {}). If it does "
            "not hang, raise --check-timeout",
            check.name, plan_->commands.timeout_seconds, names_of(tracer.tracees()));
      }
    }
    tracer.kill_all();
    watcher.finish();
    return *tracer.status();
  } catch (...) {
    workspace_.damage().everything = true;
    throw;
  }
}

trace::Trace CommandChecker::record(std::size_t check, sim::View& state, Deadline deadline) {
  if (deadline.passed()) throw search::OutOfTime();
  const Check& chosen = plan_->checks.at(check);
  workspace_.show(state);
  workspace_.damage().everything = true;
  trace::Trace recovery;
  try {
    recovery =
        record::record(
            {.directory = workspace_.state_path(),
             .command = {kShell, "-c", R"(exec "$0" -c -- "$1" </dev/null >/dev/null)", kShell,
                         chosen.command},
             .working_directory = workspace_.state_path(),
             .environment = environment(chosen, state.unnoted()),
             .ignore = plan_->commands.ignore,
             .deadline = deadline.or_sooner(Deadline::after(plan_->commands.timeout_seconds)),
             .tolerate_failure = true,
             .quiet = true})
            .trace;
  } catch (const Error& error) {
    if (deadline.passed()) throw search::OutOfTime();
    fail("cannot record the checker `{}` for a second crash: {}", chosen.name, error.what());
  }
  const auto is_exit = [](const trace::Event& event) {
    return std::holds_alternative<trace::Exit>(event.action);
  };
  if (std::ranges::none_of(recovery.events, is_exit)) {
    fail(
        "the checker `{}` is not repeatable: it accepted a state, and then failed on it while it "
        "was recorded for a second crash",
        chosen.name);
  }
  return recovery;
}

std::vector<std::string> CommandChecker::environment(const Check& check, sim::View& state) const {
  std::vector<std::string> settings = environment_;
  settings.push_back("PWD=" + workspace_.state_path());
  settings.push_back("WALCRASH_DIR=" + workspace_.state_path());
  settings.push_back("WALCRASH_MARKS=" + workspace_.marks_path());
  // No call shows whether a process looks at a variable.
  settings.emplace_back(state.exited() ? "WALCRASH_EXITED=1" : "WALCRASH_EXITED=0");
  if (check.item) settings.push_back("WALCRASH_ITEM=" + *check.item);
  return settings;
}

}  // namespace walcrash::check
