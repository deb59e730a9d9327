#include "walcrash/check/command_checker.h"

#include <sys/wait.h>

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/process.h"
#include "walcrash/check/capture.h"
#include "walcrash/check/reads/watcher.h"
#include "walcrash/record/record.h"

namespace walcrash::check {
namespace {

constexpr const char* kShell = "/bin/sh";

std::string failure_of(int status) {
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  const char* meaning = "";
  if (code == 126) meaning = " (a command could not be executed)";
  if (code == 127)
    meaning = " (a command was not found; a relative path starts in the crash state)";
  return describe_end(status) + meaning;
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
      scratch_parent_(plan_->live.scratch_parent()),
      workspace_(scratch_parent_, *plan_->guests) {
  const std::vector<std::string>& given = plan_->commands.environment;
  environment_.insert(environment_.end(), given.begin(), given.end());
}

search::Answer CommandChecker::run(std::size_t check, sim::View& state, Deadline deadline) {
  return run_watching(Watch::kAll, check, state, deadline);
}

search::Answer CommandChecker::run_roughly(std::size_t check, sim::View& state, Deadline deadline) {
  return run_watching(plan_->commands.trusted ? Watch::kChanges : Watch::kAll, check, state,
                      deadline);
}

search::Answer CommandChecker::run_watching(Watch watch, std::size_t check, sim::View& state,
                                            Deadline deadline) {
  // One hang may be the machine's.
  for (bool has_hung = false;;) {
    const auto answer = attempt(plan_->checks.at(check), state, nullptr, watch, deadline);
    if (answer && (!answer->hung || std::exchange(has_hung, true))) return *answer;
  }
}

search::Answer CommandChecker::run_on_copy(std::size_t check, sim::View& state,
                                           const RealCopy& copy, Deadline deadline) {
  while (true) {
    if (auto answer = attempt(plan_->checks.at(check), state, &copy, Watch::kAll, deadline))
      return *answer;
  }
}

std::optional<search::Answer> CommandChecker::attempt(const Check& check, sim::View& state,
                                                      const RealCopy* copy, Watch watch,
                                                      Deadline deadline) {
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
      .stdio = {tracer::Launch::kNull, out.fd(), errors ? errors->fd() : out.fd()},
      .inherit_descriptors = plan_->commands.trusted};
  MissingPrograms programs(launch.environment);
  // An observer is only ever compared with itself, so it may print what is normalized.
  const bool normalize = copy == nullptr || errors.has_value();
  Watcher watcher(state, {&workspace_, &plan_->live, &outside_, &turn, &programs, normalize},
                  watch);
  RunEnd end;
  try {
    end = trace(launch, watcher, turn, deadline);
  } catch (const Error&) {
    if (!turn.is_spoilt(outside_.used())) throw;
  }
  if (turn.is_spoilt(outside_.used())) return std::nullopt;

  const std::optional<int> status = end.status;
  const Printout& printed = out.finish();
  search::Answer answer{.ok = status == 0, .hung = !status, .output = printed.excerpt()};
  if (errors) {
    answer.observation = printed.identity();
    answer.output += errors->finish().excerpt();
  }
  if (end.server) {
    // What the checker had printed by then is a matter of timing.
    answer = {.ok = false,
              .hung = end.server->hung,
              .failure = "failed because " + end.server->text,
              .output = end.server->log};
    workspace_.require_room();
  } else if (!answer.ok) {
    workspace_.require_room();
    answer.failure =
        status ? failure_of(*status)
               : fmt::format("did not finish within {} s", plan_->commands.timeout_seconds);
  }
  require_programs(check, programs.suspects(answer, status.value_or(0)), watcher);
  return answer;
}

RunEnd CommandChecker::trace(const tracer::Launch& launch, Watcher& watcher,
                             SharedFiles::Turn& turn, Deadline deadline) {
  const tracer::Filter& filter = watcher.sees_reads() ? plan_->filter : plan_->changes_filter;
  const CheckerRun run{&plan_->commands, &filter, &watcher, scratch_parent_,
                       [&] { return turn.is_spoilt(outside_.used()); }};
  try {
    const Cores::Lease core(*plan_->cores);
    RunEnd end = run.follow(launch, deadline);
    if (end.is_cut_off) workspace_.damage().everything = true;
    watcher.finish();
    return end;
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
  const record::Server& server = plan_->commands.server;
  const double seconds = plan_->commands.timeout_seconds + (server ? 2 * server.timeout() : 0);
  std::vector<std::string> names;
  for (const auto& other : state.trace().recording.others) names.push_back(other.name);
  trace::Trace recovery;
  try {
    recovery =
        record::record({.directories = workspace_.layout().directories(),
                        .names = names,
                        .command = {kShell, "-c", R"(exec "$0" -c -- "$1" </dev/null >/dev/null)",
                                    kShell, chosen.command},
                        .working_directory = workspace_.state_path(),
                        .environment = environment(chosen, state.unnoted()),
                        .ignore = plan_->commands.recording.ignored,
                        .server = server,
                        .deadline = deadline.or_sooner(Deadline::after(seconds)),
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
  std::ranges::copy(workspace_.layout().variables(), std::back_inserter(settings));
  settings.push_back("WALCRASH_MARKS=" + workspace_.marks_path());
  // No call shows whether a process looks at a variable.
  settings.emplace_back(state.exited() ? "WALCRASH_EXITED=1" : "WALCRASH_EXITED=0");
  if (check.item) settings.push_back("WALCRASH_ITEM=" + *check.item);
  return settings;
}

}  // namespace walcrash::check
