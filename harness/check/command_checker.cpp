#include "walcrash/check/command_checker.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>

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

void require_programs(const Check& check, const std::vector<std::string>& suspects,
                      const Watcher& watcher) {
  for (const std::string& name : suspects) {
    if (watcher.may_come_from_state(name)) continue;
    fail(
        "the checker `{}` needs the program {}, which was not found or cannot be executed, and is "
        "no part of the crash "
        "state. Install it or correct its path; if it is optional, ask for it with `command -v`",
        check.name, name);
  }
}

}  // namespace

CommandChecker::CommandChecker(std::shared_ptr<const Plan> plan)
    : plan_(std::move(plan)),
      environment_(plan_->live.diversions()),
      workspace_(plan_->live.scratch_parent(), *plan_->guests) {
  const std::vector<std::string>& given = plan_->commands.environment;
  environment_.insert(environment_.end(), given.begin(), given.end());
}

search::Answer CommandChecker::run(std::size_t check, sim::View& state, Deadline deadline) {
  // One hang may be the machine's.
  for (bool has_hung = false;;) {
    const auto answer = attempt(plan_->checks.at(check), state, nullptr, deadline);
    if (answer && (!answer->hung || std::exchange(has_hung, true))) return *answer;
  }
}

search::Answer CommandChecker::run_on_copy(std::size_t check, sim::View& state,
                                           const RealCopy& copy, Deadline deadline) {
  while (true) {
    if (auto answer = attempt(plan_->checks.at(check), state, &copy, deadline)) return *answer;
  }
}

std::optional<search::Answer> CommandChecker::attempt(const Check& check, sim::View& state,
                                                      const RealCopy* copy, Deadline deadline) {
  workspace_.show(state, copy);
  SharedFiles::Turn turn(*plan_->shared);
  if (deadline.passed()) throw search::OutOfTime();
  // An observer's standard error is no part of what it observes.
  Capture out(workspace_.home_path());
  std::optional<Capture> errors;
  if (plan_->commands.observe) errors.emplace(workspace_.home_path());
  const tracer::Launch launch{
      .command = {kShell, "-c", "--", check.command},
      .working_directory = workspace_.state_path(),
      .environment = environment(check, state),
      .stdio = {tracer::Launch::kNull, out.fd(), errors ? errors->fd() : out.fd()}};
  MissingPrograms programs(launch.environment);
  // An observer is only ever compared with itself, so it may print what is normalized.
  const bool normalize = copy == nullptr || errors.has_value();
  Watcher watcher(state, {&workspace_, &plan_->live, &outside_, &turn, &programs, normalize});
  std::optional<int> status;
  try {
    status = trace(launch, watcher, turn, deadline);
  } catch (const Error&) {
    if (!turn.is_spoilt(outside_.used())) throw;
  }
  if (turn.is_spoilt(outside_.used())) return std::nullopt;

  const Printout& printed = out.finish();
  search::Answer answer{.ok = status == 0, .hung = !status, .output = printed.excerpt()};
  if (errors) {
    answer.observation = printed.identity();
    answer.output += errors->finish().excerpt();
  }
  if (!answer.ok) {
    workspace_.require_room();
    answer.failure =
        status ? failure_of(*status)
               : fmt::format("did not finish within {} s", plan_->commands.timeout_seconds);
  }
  require_programs(check, programs.suspects(answer, status.value_or(0)), watcher);
  return answer;
}

std::optional<int> CommandChecker::trace(const tracer::Launch& launch, Watcher& watcher,
                                         SharedFiles::Turn& turn, Deadline deadline) {
  const Deadline timeout = Deadline::after(plan_->commands.timeout_seconds);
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
      } else if (stop->kind == tracer::Stop::Kind::kGone) {
        watcher.forget(stop->tracee);
      } else if (deadline.passed()) {
        throw search::OutOfTime();
      } else if (timeout.passed() || turn.is_spoilt(outside_.used())) {
        workspace_.damage().everything = true;  // a call may have been cut off
        return std::nullopt;
      }
    }
    tracer.kill_all();
    watcher.finish();
    return tracer.status();
  } catch (...) {
    workspace_.damage().everything = true;
    throw;
  }
}

trace::Trace CommandChecker::record(std::size_t check, sim::View& state, Deadline deadline) {
  if (deadline.passed()) throw search::OutOfTime();
  const Check& chosen = plan_->checks.at(check);
  const SharedFiles::Turn turn(*plan_->shared, /*watched=*/false);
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
