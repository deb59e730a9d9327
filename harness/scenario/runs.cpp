// The recording half of the pipeline.
#include <algorithm>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/record/server/running_server.h"
#include "walcrash/scenario/directory_under_test.h"
#include "walcrash/scenario/fresh_start.h"
#include "walcrash/scenario/pipeline.h"
#include "walcrash/scenario/races.h"
#include "walcrash/scenario/unprivileged.h"
#include "walcrash/trace/describe.h"

namespace walcrash::scenario {
namespace {

// A fault may make a workload wait for ever. An added run gets this long, plus the factor times the
// length of the first.
constexpr double kPatienceSeconds = 60;
constexpr double kPatienceFactor = 10;

Run run_of(std::string name, record::Recorded&& recorded) {
  return {.name = std::move(name),
          .trace = std::make_shared<const trace::Trace>(std::move(recorded.trace)),
          .stopped_by_fault = recorded.stopped_by_fault};
}

// The options for one more run with `fault`.
record::Options with_fault(record::Options options, const trace::Fault& fault) {
  // The new fault may stop the workload before the user's own can fire.
  for (trace::Fault& given : options.faults.faults) given.required = false;
  options.faults.disk_must_fill = false;
  options.faults.faults.push_back(fault);
  return options;
}

// An observer takes its truth from a run without the faults that the user gave.
bool wants_undisturbed_run(const Settings& settings) {
  const trace::FaultPlan& plan = settings.recording.faults;
  const auto disturbs = [](const trace::Fault& fault) {
    return fault.kind != trace::Fault::Kind::kDelay;
  };
  return settings.commands.observe &&
         (plan.disk_full || std::ranges::any_of(plan.faults, disturbs));
}

record::Options without_faults(record::Options options) {
  options.faults = {};
  return options;
}

Run record_again(std::string name, record::Options options, const FreshStart& start,
                 double patience) {
  options.deadline = options.deadline.or_sooner(Deadline::after(patience));
  options.quiet = true;
  Run run{.name = std::move(name)};
  const FreshStart::Stamps before = start.linked_outside();
  try {
    run = run_of(run.name, start.record(options));
  } catch (const Error& error) {
    throw_if_interrupted();
    run.missed = fmt::format("This run could not be recorded: {}", error.what());
  }
  if (before.empty()) return run;
  for (const auto& [path, stamp] : start.linked_outside()) {
    if (!before.contains(path) || before.at(path) == stamp) continue;
    fail(
        "the workload cannot be run again from the start: the real {} changed during an added run, "
        "as it does through a hard link outside the directory. Let the workload use the name "
        "inside",
        path);
  }
  return run;
}

void prepare_directory(const Settings& settings) {
  const record::Options& recording = settings.recording;
  require_whole_server(settings);
  require_testable(recording.directory);
  if (settings.server_setup.empty()) return;
  record::run_with_server(recording.server, "the server's setup", settings.server_setup,
                          boost::filesystem::canonical(recording.directory).string(),
                          recording.environment, setup_deadline(settings));
}

}  // namespace

void require_change(const trace::Trace& trace) {
  const auto disturbs = [](const std::string& fault) { return !fault.starts_with("--delay"); };
  if (std::ranges::none_of(trace.events, trace::is_change, &trace::Event::action) &&
      std::ranges::none_of(trace.recording.faults, disturbs)) {
    fail(
        "the workload changed nothing under {}{}, so there is nothing to prove. It runs in the "
        "current directory, not in --dir: check the paths that it uses",
        trace.recording.directory, trace.recording.ignored.empty() ? "" : " but ignored paths");
  }
}

sim::TracePtr record_once(const Settings& settings) {
  const Unprivileged user(settings.user);
  prepare_directory(settings);
  return run_of({}, record::record(settings.recording)).trace;
}

bool runs_again(const Settings& settings) {
  return settings.each_fault || settings.races || wants_undisturbed_run(settings);
}

void record_runs(const Settings& settings, const std::function<bool(const Run&)>& visit) {
  prepare_directory(settings);
  std::optional<FreshStart> start;
  try {
    if (runs_again(settings)) start.emplace(settings);
  } catch (const Error&) {
    // Without just the undisturbed run there is a verdict still, which is bounded if that matters.
    if (settings.each_fault || settings.races) throw;
  }

  record::Options first_options = settings.recording;
  first_options.keep_attempts = settings.each_fault;
  const Stopwatch stopwatch;
  record::Recorded recorded = record::record(first_options);
  const double patience = kPatienceSeconds + (kPatienceFactor * stopwatch.seconds());
  require_change(recorded.trace);

  std::vector<trace::Fault> faults;
  if (settings.races) faults = race_delays(recorded.trace);
  if (settings.each_fault) {
    std::ranges::move(trace::each_fault(recorded.attempts), std::back_inserter(faults));
    if (const std::size_t count = trace::calls_passed_over(recorded.attempts); count > 0) {
      recorded.trace.recording.limits.push_back(fmt::format(
          "--faults each leaves out {} past its limit. Shorten the workload, or aim at them with "
          "--fail CALL:GLOB:ERRNO:NTH.",
          counted(count, "call")));
    }
  }

  Run first = run_of({}, std::move(recorded));
  if (start && wants_undisturbed_run(settings)) {
    first.undisturbed =
        record_again({}, without_faults(settings.recording), *start, patience).trace;
  }
  bool wanted = visit(first);
  std::size_t done = 0;
  for (; wanted && done < faults.size(); ++done) {
    throw_if_interrupted();
    wanted =
        visit(record_again(trace::option_text(faults[done]),
                           with_fault(settings.recording, faults[done]), start.value(), patience));
  }
  if (done < faults.size()) {
    visit({.name = counted(faults.size() - done, "more run"),
           .missed = fmt::format("The time limit passed before the run with {} and those after it",
                                 trace::option_text(faults[done]))});
  }
}

}  // namespace walcrash::scenario
