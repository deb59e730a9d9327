// The recording half of the pipeline.
#include <algorithm>

#include <boost/filesystem/operations.hpp>
#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/record/server/running_server.h"
#include "walcrash/scenario/directory_under_test.h"
#include "walcrash/scenario/fresh_start.h"
#include "walcrash/scenario/pipeline.h"
#include "walcrash/scenario/unprivileged.h"
#include "walcrash/trace/cleaned_pages.h"

namespace walcrash::scenario {
namespace {

// A fault may make a workload wait for ever. An added run gets this long, plus the factor times the
// length of the first.
constexpr double kPatienceSeconds = 60;
constexpr double kPatienceFactor = 10;
// A short time limit is meant for the search.
constexpr double kServerSetupSeconds = 600;

Run run_of(std::string name, record::Recorded&& recorded) {
  return {.name = std::move(name),
          .trace = std::make_shared<const trace::Trace>(std::move(recorded.trace)),
          .stopped_by_fault = recorded.stopped_by_fault,
          .seconds = recorded.seconds};
}

record::Options for_first_run(const Settings& settings) {
  record::Options options = settings.recording;
  options.deadline = options.deadline.or_sooner(settings.recorded_by);
  return options;
}

// What is added may stop the workload before the user's own faults can fire.
record::Options for_added_run(record::Options options) {
  for (trace::Fault& given : options.faults.faults) given.required = false;
  options.faults.disk_must_fill = false;
  return options;
}

// An observer takes its truth from a run without the faults that the user gave.
bool wants_undisturbed_run(const Settings& settings) {
  return settings.commands.observe && disturbs(settings.recording.faults);
}

record::Options without_faults(record::Options options) {
  options.faults = {};
  return options;
}

Run record_again(std::string name, record::Options options, const FreshStart& start,
                 double patience) {
  throw_if_interrupted();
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

// A run that has used pages after their sync failed is made again, with those dropped at once.
Next visit_with_eviction(Run run, record::Options options, const FreshStart* start, double patience,
                         const std::function<Next(const Run&)>& visit) {
  run.has_evicting_twin =
      run.trace && start != nullptr &&
      std::ranges::count(run.trace->recording.limits, trace::CleanedPages::kLimit) > 0;
  const Next next = visit(run);
  if (!run.has_evicting_twin) return next;
  std::string name =
      fmt::format("{}{}the failed pages evicted", run.name, run.name.empty() ? "" : ", ");
  if (next == Next::kNothing) {
    return visit({.name = name, .missed = "The time limit passed before this run."});
  }
  options.evicts = true;
  return visit(record_again(std::move(name), std::move(options), *start, patience));
}

// A schedule is not repeated exactly, so the call is looked for in several ways.
Run open_window(const Window& window, const Settings& settings, double plain_seconds,
                const std::function<Run(record::Options)>& record) {
  Run run;
  for (const trace::Fault& aim : window.aims) {
    record::Options options = for_added_run(settings.recording);
    add_holds(options, {&aim, 1}, plain_seconds, settings.windows);
    run = record(std::move(options));
    run.is_window = true;
    if (!run.trace || first_hold(*run.trace)) return run;
  }
  const std::string sentence = fmt::format(
      "This window was not opened: its call was not made again in {} runs.", window.aims.size());
  if (settings.windows.is_steady && !window.is_further) {
    return {.name = window.name, .missed = sentence};
  }
  run.warnings = {sentence};
  return run;
}

std::string summary_of(const Windows& windows) {
  if (windows.list.empty()) {
    return "--races added no run: no call was made that another thread or process could overtake.";
  }
  return fmt::format(
      "--races has {} to open, in a run each{}.", counted(windows.list.size(), "window"),
      windows.passed_over == 0 ? ""
                               : fmt::format("; it leaves out {} at the same sites",
                                             counted(windows.passed_over, "more call")));
}

Run unopened(std::span<const Window> windows, Next why) {
  std::vector<std::string_view> names;
  for (const Window& window : windows) names.push_back(window.name);
  return {.name = counted(windows.size(), "more window"),
          .missed = fmt::format("Not opened, since {}: {}.",
                                why == Next::kNothing ? "the time limit passed"
                                                      : "there is a finding (see --keep-going)",
                                fmt::join(names, ", "))};
}

void prepare_directory(const Settings& settings) {
  const record::Options& recording = settings.recording;
  require_whole_server(settings);
  require_testable(recording.directories);
  if (settings.server_setup.empty()) return;
  record::run_with_server(recording.server, "the server's setup", settings.server_setup,
                          boost::filesystem::canonical(recording.directories.front()).string(),
                          recording.environment,
                          settings.recorded_by.or_sooner(
                              Deadline::after(std::max(settings.time_limit, kServerSetupSeconds))));
}

}  // namespace

Run record_once(const Settings& settings) {
  const Unprivileged user(settings.user);
  prepare_directory(settings);
  return run_of({}, record::record(for_first_run(settings)));
}

void add_holds(record::Options& options, std::span<const trace::Fault> holds, double plain_seconds,
               const WindowPolicy& policy) {
  if (holds.empty()) return;
  options.faults.faults.insert(options.faults.faults.end(), holds.begin(), holds.end());
  options.gate.plain_seconds = plain_seconds;
  if (policy.prepare) policy.prepare(options);
}

bool runs_again(const Settings& settings) {
  return settings.each_fault || settings.races || wants_undisturbed_run(settings) ||
         fails_syncs(settings.recording.faults);
}

void record_runs(const Settings& settings, const std::function<Next(const Run&)>& visit) {
  prepare_directory(settings);
  std::optional<FreshStart> start;
  try {
    if (runs_again(settings)) start.emplace(settings);
  } catch (const Error&) {
    // Without the undisturbed run or an eviction there is a verdict still, which is bounded if that
    // matters.
    if (settings.each_fault || settings.races) throw;
  }

  record::Options first_options = for_first_run(settings);
  first_options.keep_attempts = settings.each_fault || settings.races;
  if (settings.each_fault) first_options.faults = trace::counting_allocations(first_options.faults);
  const Stopwatch stopwatch;
  record::Recorded recorded = record::record(first_options);
  const double patience = kPatienceSeconds + (kPatienceFactor * stopwatch.seconds());
  record::require_change(recorded.trace);

  std::vector<trace::FaultPlan> faults;
  if (settings.each_fault) {
    faults = trace::each_disturbance(recorded.attempts);
    if (const std::size_t count = trace::calls_passed_over(recorded.attempts); count > 0) {
      recorded.trace.recording.limits.push_back(fmt::format(
          "--faults each leaves out {} past its limit. Shorten the workload, or aim at them with "
          "--fail CALL:GLOB:ERRNO:NTH.",
          counted(count, "call")));
    }
  }

  const Windows windows = settings.races ? windows_of(recorded, settings.windows) : Windows();
  Run first = run_of({}, std::move(recorded));
  if (settings.races) first.notes = {summary_of(windows)};
  if (start && wants_undisturbed_run(settings)) {
    first.undisturbed =
        record_again({}, without_faults(settings.recording), *start, patience).trace;
  }
  const auto visit_both = [&](Run run, const record::Options& options) {
    return visit_with_eviction(std::move(run), options, start ? &*start : nullptr, patience, visit);
  };
  Next next = visit_both(first, for_added_run(settings.recording));
  std::span<const Window> closed = windows.list;
  for (; next == Next::kAll && !closed.empty(); closed = closed.subspan(1)) {
    next = visit(open_window(closed.front(), settings, first.seconds, [&](record::Options options) {
      return record_again(closed.front().name, std::move(options), start.value(), patience);
    }));
  }
  if (!closed.empty()) visit(unopened(closed, next));
  std::size_t done = 0;
  for (; next != Next::kNothing && done < faults.size(); ++done) {
    record::Options options = for_added_run(settings.recording);
    std::ranges::copy(faults[done].faults, std::back_inserter(options.faults.faults));
    if (faults[done].disk_full) options.faults.disk_full = faults[done].disk_full;
    next = visit_both(
        record_again(trace::option_texts(faults[done]).front(), options, start.value(), patience),
        options);
  }
  if (done < faults.size()) {
    visit({.name = counted(faults.size() - done, "more run"),
           .missed = fmt::format("The time limit passed before the run with {} and those after it",
                                 trace::option_texts(faults[done]).front())});
  }
}

}  // namespace walcrash::scenario
