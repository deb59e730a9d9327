// A scenario: a workload, its checker and the verdict that is expected, run in a fresh directory.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "walcrash/result/standing.h"
#include "walcrash/scenario/pipeline.h"
#include "walcrash/scenario/settings.h"

namespace walcrash::scenario {

using Calls = std::span<const result::Call>;

// What a scenario is about, and its trace does not show.
struct Miss {
  std::string what;                   // as in "no segment was recycled"
  std::vector<result::Call> to_hold;  // syncs to hold at the gate, for a window that was missed
};

struct Outcome;

struct Scenario {
  std::string name;
  std::string setup;  // for sh; not recorded
  // `recording.directories` are relative to the fresh directory, in which the workload starts.
  Settings settings;
  std::string items_file;                 // for --each, if the setup makes it
  std::optional<result::Verdict> expect;  // unset: that it passes its rung
  std::optional<std::string> finding;     // the one that a violation is expected to have
  // The setup and the workload together get the time limit, and at least this.
  double least_seconds = 5;

  // Only built-in scenarios have the rest.

  // For sh, in a directory of its own. Prints "ready", and then runs until the search is over.
  std::string service;
  // Sees the run that the scenario describes, before it is searched.
  std::function<void(const trace::Trace&, Calls)> on_recording;
  // With a miss, the scenario can find a violation but proves nothing.
  std::function<std::optional<Miss>(Calls)> missed;
  // A known finding is labelled, but fails the scenario all the same.
  bool strict = false;
  // The reason, if the finding is a known one.
  std::function<std::optional<std::string>(Calls, const result::Finding&)> known;
  // Has the last word on an outcome that is no error, and may throw.
  std::function<void(const Scenario&, Outcome&)> finish;
  // Frees what it has used, whatever the outcome. It cannot be run again then.
  std::function<void()> clean_up;
};

struct Outcome : result::ScenarioResult {
  Settings settings;                  // for the commands under its findings
  std::vector<sim::TracePtr> traces;  // by result; null where it has no finding
  std::vector<result::Call> calls;    // of the run that the scenario describes
};

// Leaves no process and no file behind. An Error becomes Outcome::error.
Outcome run(const Scenario& scenario);

struct Listener {
  std::function<void(const Scenario&)> starts;
  std::function<void(const Outcome&)> ended;  // may be empty, as may the next
  // The results with which the scenario of this name has passed before, or null. It is not run
  // again.
  std::function<const std::vector<result::Result>*(const std::string&)> recall;
};

// The outcomes lack their `calls`, which would add up.
std::vector<Outcome> run_all(std::span<const Scenario> scenarios, const Listener& listener);

// Records the scenario, and calls `use` while its checker can still run. Throws Error.
void with_recording(const Scenario& scenario,
                    const std::function<void(const Settings&, const sim::TracePtr&)>& use);

// The seconds that its workload takes, unrecorded, after a setup in a fresh directory under
// `parent`. Throws Error.
double time_workload(const Scenario& scenario, const std::string& parent);

// Those that `names` asks for, in their own order; all of them if there are no names. A name
// without its variables stands for all of its matrix.
std::vector<Scenario> select(std::vector<Scenario> scenarios, std::span<const std::string> names);

}  // namespace walcrash::scenario
