// The recording half of the pipeline.
#include <algorithm>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/scenario/directory_under_test.h"
#include "walcrash/scenario/fresh_start.h"
#include "walcrash/scenario/pipeline.h"
#include "walcrash/scenario/races.h"
#include "walcrash/trace/describe.h"

namespace walcrash::scenario {
namespace {

namespace fs = boost::filesystem;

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
record::Options with_fault(record::Options options, const trace::Fault& fault, double patience) {
  // The new fault may stop the workload before the user's own can fire.
  for (trace::Fault& given : options.faults.faults) given.required = false;
  options.faults.disk_must_fill = false;
  options.faults.faults.push_back(fault);
  options.deadline = options.deadline.or_sooner(Deadline::after(patience));
  options.quiet = true;
  return options;
}

Run record_again(const record::Options& options, const sim::TracePtr& first) {
  Run run{.name = trace::option_text(options.faults.faults.back())};
  with_fresh_start(options.directory, first, [&] {
    try {
      run = run_of(run.name, record::record(options));
    } catch (const Error& error) {
      throw_if_interrupted();
      run.missed = fmt::format("This run could not be recorded: {}", error.what());
    }
  });
  return run;
}

// Our own current directory may lie under the directory under test, and move aside with it.
record::Options anchored(record::Options options) {
  boost::system::error_code error;
  const fs::path here = fs::current_path(error);
  if (error) fail("cannot find the current directory: {}", error.message());
  options.directory = fs::canonical(options.directory, here).string();
  options.working_directory = fs::absolute(options.working_directory, here).string();
  return options;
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

void record_runs(const Settings& settings, const std::function<bool(const Run&)>& visit) {
  require_testable(settings.recording.directory);
  const bool repeats = settings.each_fault || settings.races;
  const record::Options options = repeats ? anchored(settings.recording) : settings.recording;
  if (repeats) require_room_aside(options.directory);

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

  const Run first = run_of({}, std::move(recorded));
  bool wanted = visit(first);
  std::size_t done = 0;
  for (; wanted && done < faults.size(); ++done) {
    throw_if_interrupted();
    wanted = visit(record_again(with_fault(options, faults[done], patience), first.trace));
  }
  if (done < faults.size()) {
    visit({.name = counted(faults.size() - done, "more run"),
           .missed = fmt::format("The time limit passed before the run with {} and those after it",
                                 trace::option_text(faults[done]))});
  }
}

}  // namespace walcrash::scenario
