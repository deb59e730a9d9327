#include "walcrash/scenario/scenario.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/scratch.h"
#include "walcrash/base/text.h"
#include "walcrash/findings/trace_description.h"
#include "walcrash/record/server/running_server.h"
#include "walcrash/scenario/shell.h"
#include "walcrash/scenario/unprivileged.h"

namespace walcrash::scenario {
namespace {

// A fresh directory in which the setup has run, and the scenario's settings for it.
class FreshSetup {
 public:
  explicit FreshSetup(const Scenario& scenario, const std::string& parent = {})
      : directory_("scenario", parent), settings_(scenario.settings) {
    record::Options& recording = settings_.recording;
    const Deadline deadline = settings_.recorded_by =
        Deadline::after(std::max(settings_.time_limit, scenario.least_seconds));
    if (!scenario.service.empty()) {
      service_directory_.emplace("service");
      service_.emplace("the service", scenario.service, service_directory_->path(),
                       recording.environment);
      service_->await_line("ready", deadline);
    }
    if (!scenario.setup.empty()) {
      Shell("the setup", scenario.setup, directory_.path(), recording.environment).finish(deadline);
    }
    recording.working_directory = settings_.own_directory = directory_.path();
    for (std::string& path : recording.directories) path = directory_ / path;
    if (recording.directories.empty()) recording.directories = {directory_.path()};
    recording.quiet = true;
    if (!scenario.items_file.empty()) {
      const auto each = std::ranges::find(all_settings(), "each", &Setting::key);
      each->take(settings_, directory_ / scenario.items_file);
    }
  }

  Settings& settings() { return settings_; }

 private:
  ScratchDir directory_;
  std::optional<ScratchDir> service_directory_;
  std::optional<Shell> service_;
  Settings settings_;
};

// Ends an attempt whose window the gate is to open in the next.
class WindowMissed : public std::exception {
 public:
  // Each hold is of the first sync of its path from its call site.
  WindowMissed(const Miss& miss, const Run& run) : seconds_(run.seconds) {
    for (const result::Call& sync : miss.to_hold) {
      const trace::Event& event = run.trace->events[id_at<trace::EventId>(sync.number - 1)];
      holds_.push_back({.kind = trace::Fault::Kind::kHold,
                        .family = trace::Family::kFsync,
                        .glob = sync.path,
                        .site = run.trace->sites[event.site].key,
                        .shown = "a hold of " + sync.text});
    }
  }

  void open_in(Settings& settings) const {
    add_holds(settings.recording, holds_, seconds_, settings.windows);
  }

 private:
  std::vector<trace::Fault> holds_;
  double seconds_;
};

[[noreturn]] void refuse(const Miss& miss) {
  fail("{}, so this run would prove nothing about the scenario", miss.what);
}

// Calls `attempt` after a fresh setup, and once more with the gate if it throws WindowMissed.
void set_up_until_hit(const Scenario& scenario,
                      const std::function<void(Settings&, bool last)>& attempt) {
  const Unprivileged user(scenario.settings.user);
  try {
    FreshSetup setup(scenario);
    attempt(setup.settings(), false);
  } catch (const WindowMissed& missed) {
    FreshSetup setup(scenario);
    missed.open_in(setup.settings());
    attempt(setup.settings(), true);
  }
}

void warn(const Miss& miss, Outcome& outcome) {
  for (result::Result& result : outcome.results) {
    if (result.name != outcome.name) continue;
    result.scope.warnings.push_back(fmt::format("In this run {}.", miss.what));
  }
}

void attempt(const Scenario& scenario, Settings& settings, bool last, Outcome& outcome) {
  std::vector<result::Call> calls;  // of the trace that is being proved
  std::optional<Miss> miss;
  if (scenario.known) {
    settings.search.accepts = [&](const result::Finding& finding) {
      return scenario.known(calls, finding);
    };
  }
  if (scenario.finding) {
    settings.search.accepts = [&](const result::Finding& finding) {
      const bool is_named =
          finding.fingerprint == scenario.finding || finding.cause == scenario.finding;
      return is_named ? std::optional(std::string(result::kExpectedFinding)) : std::nullopt;
    };
  }
  const auto recorded = [&](const Run& run) {
    calls = *findings::TraceDescription(*run.trace).calls();
    if (!run.name.empty()) return;
    outcome.calls = calls;
    if (scenario.on_recording) scenario.on_recording(*run.trace, calls);
    if (scenario.missed) miss = scenario.missed(calls);
    if (!miss || miss->to_hold.empty() || last) return;
    if (!settings.races) throw WindowMissed(*miss, run);
    miss.reset();  // those syncs have windows of their own
  };
  const auto proved = [&](const Run& run, result::Result& result) {
    result.name = run.name.empty() ? scenario.name : scenario.name + ", " + run.name;
    outcome.traces.push_back(result.violations.empty() ? nullptr : run.trace);
  };
  outcome.traces.clear();
  outcome.settings.commands.items = settings.commands.items;
  outcome.results = record_and_prove(settings, {.recorded = recorded, .proved = proved});
  ensure(outcome.traces.size() == outcome.results.size(), "each result is seen once");
  if (!miss) return;

  // A violation stands whatever was missed, and an injected fault may well end a workload early.
  if (result::worst(outcome.results) != result::Verdict::kViolation &&
      !disturbs(settings.recording.faults)) {
    refuse(*miss);
  }
  warn(*miss, outcome);
}

}  // namespace

Outcome run(const Scenario& scenario) {
  const result::ScenarioResult blank{.name = scenario.name,
                                     .expect = scenario.expect,
                                     .finding = scenario.finding,
                                     .cover = scenario.settings.search.cover,
                                     .strict = scenario.strict};
  Outcome outcome{blank, scenario.settings};
  try {
    set_up_until_hit(scenario, [&](Settings& settings, bool last) {
      attempt(scenario, settings, last, outcome);
    });
    if (scenario.finish) scenario.finish(scenario, outcome);
  } catch (const Error& error) {
    // Ctrl-C also reaches the workload, whose failure is then no news.
    throw_if_interrupted();
    outcome = {blank};
    outcome.error = error.what();
  }
  if (scenario.clean_up) scenario.clean_up();
  return outcome;
}

std::vector<Outcome> run_all(std::span<const Scenario> scenarios, const Listener& listener) {
  std::vector<Outcome> outcomes;
  for (const Scenario& scenario : scenarios) {
    listener.starts(scenario);
    if (const auto* passed = listener.recall ? listener.recall(scenario.name) : nullptr) {
      outcomes.push_back(
          {{.name = scenario.name, .cover = scenario.settings.search.cover, .results = *passed}});
      outcomes.back().traces.resize(passed->size());
    } else {
      outcomes.push_back(run(scenario));
      outcomes.back().calls = {};
    }
    if (listener.ended) listener.ended(outcomes.back());
  }
  return outcomes;
}

void with_recording(const Scenario& scenario,
                    const std::function<void(const Settings&, const sim::TracePtr&)>& use) {
  set_up_until_hit(scenario, [&](const Settings& settings, bool last) {
    const Run run = record_once(settings);
    const auto miss = scenario.missed
                          ? scenario.missed(*findings::TraceDescription(*run.trace).calls())
                          : std::nullopt;
    if (miss && !miss->to_hold.empty() && !last) throw WindowMissed(*miss, run);
    if (miss) refuse(*miss);
    use(settings, run.trace);
  });
}

double time_workload(const Scenario& scenario, const std::string& parent) {
  FreshSetup setup(scenario, parent);
  const Settings& settings = setup.settings();
  const record::Options& recording = settings.recording;
  const std::string& directory = recording.directories.front();
  if (!settings.server_setup.empty()) {
    record::run_with_server(recording.server, "the server's setup", settings.server_setup,
                            directory, recording.environment, settings.recorded_by);
  }
  // What the setup has written is none of the workload's time.
  ::syncfs(open_file(parent, O_RDONLY).get());
  std::string command = "cd " + shell_quote(recording.working_directory) + " && exec";
  for (const std::string& word : recording.command) command += " " + shell_quote(word);
  const Stopwatch stopwatch;
  if (recording.server) {
    record::run_with_server(recording.server, "the workload", command, directory,
                            recording.environment, settings.recorded_by);
  } else {
    Shell("the workload", command, directory, recording.environment).finish(settings.recorded_by);
  }
  return stopwatch.seconds();
}

std::vector<Scenario> select(std::vector<Scenario> scenarios, std::span<const std::string> names) {
  if (names.empty()) return scenarios;
  const auto is_named = [](const Scenario& scenario, const std::string& name) {
    return scenario.name == name || scenario.name.starts_with(name + " [");
  };
  for (const std::string& name : names) {
    if (std::ranges::any_of(scenarios, [&](const Scenario& one) { return is_named(one, name); }))
      continue;
    choose("scenario", name, scenarios, &Scenario::name);
  }
  std::erase_if(scenarios, [&](const Scenario& scenario) {
    return std::ranges::none_of(names, std::bind_front(is_named, std::cref(scenario)));
  });
  return scenarios;
}

}  // namespace walcrash::scenario
