// From settings to results: record the workload, once or once for each fault, and prove each trace.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "walcrash/result/result.h"
#include "walcrash/scenario/settings.h"
#include "walcrash/sim/state/states.h"

namespace walcrash::scenario {

// One recording of the workload.
struct Run {
  // Empty for the run that the settings describe. --faults each and --races add more runs, each
  // named by its fault or its window.
  std::string name;
  sim::TracePtr trace;            // null if an added run could not be made
  std::string missed;             // then why not, in one sentence
  bool stopped_by_fault = false;  // the workload exited unsuccessfully after an injected fault
  sim::TracePtr undisturbed;      // for an observer, if the user gave faults: a run without them
  double seconds = 0;             // that the workload took
  bool is_window = false;
  bool has_evicting_twin = false;  // the next run takes the place of trace::CleanedPages::kLimit
  // For its scope.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

// What is to follow a run.
enum class Next : std::uint8_t {
  kAll,
  kNoWindows,  // there is a finding
  kNothing,    // the time is over
};

// Whether record_runs may run the workload more than once.
bool runs_again(const Settings& settings);

// Runs the server's setup, records the workload, and then the added runs, each from the same
// starting directory. It calls `visit` for each; those that it does not want are summed up in a
// missed run. Only the first run changes the directory.
void record_runs(const Settings& settings, const std::function<Next(const Run&)>& visit);

// The same without added runs, as the settings' user.
Run record_once(const Settings& settings);

// Adds these holds to the options. `plain_seconds` is the length of a run without them.
void add_holds(record::Options& options, std::span<const trace::Fault> holds, double plain_seconds,
               const WindowPolicy& policy);

// They run as the caller, whatever the settings' user is.
struct Hooks {
  // Sees each run that has a trace before its proof, and may throw.
  std::function<void(const Run&)> recorded;
  // Sees each result when it is ready, and may add to it. Its name is the run's, which may
  // be a missed one.
  std::function<void(const Run&, result::Result&)> proved;
};

// `walcrash run`: one result for each run and model, all within one time limit. A missed run is
// bounded. Mistakes in the settings are found before the workload starts.
std::vector<result::Result> record_and_prove(const Settings& settings, const Hooks& hooks = {});

// `walcrash check`: one result for each model.
std::vector<result::Result> prove(const Settings& settings, const sim::TracePtr& trace,
                                  const Hooks& hooks = {});

// `walcrash confirm`: searches until it has the finding, or any if `fingerprint` is empty, and
// tries it on `settings.confirm`. The result has no other. Throws Error if there is none.
result::Result confirm(Settings settings, const sim::TracePtr& trace,
                       const std::string& fingerprint);

// The settings' checkers, for callers with a Prover of their own.
search::Checks checks_for(const Settings& settings, const trace::Recording& recording);

}  // namespace walcrash::scenario
