#include "walcrash/vet/vet.h"

#include <algorithm>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/findings/trace_description.h"
#include "walcrash/scenario/trace_files.h"
#include "walcrash/scenario/unprivileged.h"
#include "walcrash/vet/sequence.h"
#include "walcrash/vet/timing.h"

namespace walcrash::vet {
namespace {

using result::Finding;
using result::FindingChange;
using result::Verdict;
using Status = FindingChange::Status;

// A finding, and the added run that showed it; empty for the run that the scenario describes.
struct Sighted {
  const Finding* finding = nullptr;
  std::string run;
};

// All that one build's runs showed under one model.
struct BuildSummary {
  Verdict verdict = Verdict::kProved;
  result::Result rest;  // the rungs and the limits of all runs, without the findings
  std::vector<Sighted> findings;
};

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

BuildSummary summary_of(const scenario::Outcome& outcome, const std::string& model) {
  BuildSummary summary{.rest = {.scope = {.covered = result::Rung::kAll}}};
  result::Scope& scope = summary.rest.scope;
  for (const result::Result& result : outcome.results) {
    if (result.model != model) continue;
    summary.verdict = std::max(summary.verdict, result.verdict);
    scope.cover = std::min(scope.cover, result.scope.cover);
    scope.covered = std::min(scope.covered, result.scope.covered);
    for (const result::Limit& limit : result.scope.limits) add_limit(summary.rest, limit);
    for (const Finding& finding : result.violations) {
      summary.findings.push_back({&finding, result.name == outcome.name ? "" : result.name});
      // A review excuses old findings, so it is like a search in which all are accepted.
      if (may_hide_others(finding)) add_limit(summary.rest, result::hidden_faults_limit());
    }
  }
  decide(summary.rest);
  return summary;
}

std::vector<std::string> warnings_of(const scenario::Outcome& outcome) {
  std::vector<std::string> all;
  for (const result::Result& result : outcome.results) {
    for (const std::string& warning : result.scope.warnings) add_once(all, warning);
  }
  return all;
}

// A known fault is told by its reason, since another build may make other calls for it.
bool same_fault(const Finding& a, const Finding& b) {
  return a.fingerprint == b.fingerprint || (a.accepted && a.accepted == b.accepted);
}

bool excuses(const Sighted& old, const Sighted& now) {
  if (!same_fault(*old.finding, *now.finding)) return false;
  if (old.finding->accepted) return now.finding->accepted.has_value();
  // What took a fault or a delay on the baseline must not now happen without.
  return old.run.empty() || !now.run.empty();
}

void add_change(std::vector<FindingChange>& changes, Status status, const std::string& model,
                const Sighted& sighted) {
  const auto same = std::ranges::find_if(changes, [&](const FindingChange& change) {
    return change.status == status && change.finding.fingerprint == sighted.finding->fingerprint;
  });
  if (same == changes.end()) {
    changes.push_back({status, {model}, sighted.run, *sighted.finding});
  } else {
    add_once(same->models, model);
  }
}

void add_changes(std::vector<FindingChange>& changes, const std::string& model,
                 const BuildSummary& baseline, const BuildSummary& patched) {
  for (const Sighted& now : patched.findings) {
    const bool is_old = std::ranges::any_of(baseline.findings,
                                            [&](const Sighted& old) { return excuses(old, now); });
    add_change(changes, is_old ? Status::kUnchanged : Status::kNew, model, now);
  }
  const Status gone =
      patched.rest.verdict == Verdict::kBounded ? Status::kNotReached : Status::kFixed;
  for (const Sighted& old : baseline.findings) {
    // A known fault whose cause now does more harm is not fixed.
    const auto is_same = [&](const Sighted& now) {
      return same_fault(*old.finding, *now.finding) ||
             (old.finding->accepted && !now.finding->accepted &&
              old.finding->cause == now.finding->cause);
    };
    if (std::ranges::none_of(patched.findings, is_same)) add_change(changes, gone, model, old);
  }
}

scenario::Scenario for_build(scenario::Scenario scenario, const std::string& build) {
  scenario::Settings& settings = scenario.settings;
  for (auto* environment : {&settings.recording.environment, &settings.commands.environment}) {
    add_once(*environment, "WALCRASH_BUILD=" + build);
  }
  settings.search.keep_going = true;
  scenario.clean_up = nullptr;
  return scenario;
}

Runs recorded_thrice(const scenario::Scenario& scenario, const scenario::Outcome& first) {
  Runs runs{first.calls};
  while (runs.size() < 3) {
    scenario::with_recording(scenario, [&](const scenario::Settings&, const sim::TracePtr& trace) {
      runs.push_back(*findings::TraceDescription(*trace).calls());
    });
  }
  return runs;
}

void review_scenario(const Request& request, const result::Builds<scenario::Scenario>& sides,
                     result::Review& review) {
  const scenario::Outcome baseline = scenario::run(sides.baseline);
  scenario::Outcome patched = scenario::run(sides.patched);
  scenario::as_first_user([&] { scenario::replayable_results({&patched, 1}); });
  result::ScenarioReview& one = review.scenarios.emplace_back(compare(baseline, patched));
  std::ranges::copy(patched.results, std::back_inserter(review.results));
  if (one.error) return;
  try {
    if (!one.counts.empty() || !one.sequence.empty()) {
      compare_steady_calls(
          {recorded_thrice(sides.baseline, baseline), recorded_thrice(sides.patched, patched)},
          one);
    }
  } catch (const Error& error) {
    throw_if_interrupted();
    one.warnings.patched.push_back(
        fmt::format("The calls may differ by chance, since they could not be recorded again: {}",
                    error.what()));
  }
  if (request.timed_in.empty()) return;
  try {
    one.times = time_in_turns({&sides.baseline, &sides.patched}, request.timed_in, request.rounds);
  } catch (const Error& error) {
    throw_if_interrupted();
    one = {.name = one.name, .error = fmt::format("while it was timed: {}", error.what())};
  }
}

// With the settings that all of the scenarios have.
result::Tested shared_by(const std::vector<scenario::Scenario>& scenarios) {
  if (scenarios.empty()) return {};
  result::Tested shared = scenarios.front().settings.tested;
  for (const scenario::Scenario& scenario : scenarios) {
    std::erase_if(shared.settings, [&](const std::string& setting) {
      return std::ranges::count(scenario.settings.tested.settings, setting) == 0;
    });
  }
  return shared;
}

}  // namespace

result::Review review(const Request& request, const scenario::Listener& listener) {
  result::Review review{.builds = request.builds, .timed_in = request.timed_in};
  request.sources.baseline([&](const std::vector<scenario::Scenario>& old) {
    request.sources.patched([&](const std::vector<scenario::Scenario>& now) {
      review.tested = {shared_by(old), shared_by(now)};
      for (const scenario::Scenario& patched : now) {
        const auto baseline = std::ranges::find(old, patched.name, &scenario::Scenario::name);
        if (baseline == old.end())
          fail("the baseline has no scenario {}; choose the others with --only", patched.name);
        listener.starts(patched);
        review_scenario(request,
                        {for_build(*baseline, request.builds.baseline),
                         for_build(patched, request.builds.patched)},
                        review);
        std::ranges::copy_if(patched.settings.tested.settings,
                             std::back_inserter(review.scenarios.back().settings),
                             [&](const std::string& one) {
                               return std::ranges::count(review.tested.patched.settings, one) == 0;
                             });
        for (const scenario::Scenario* side : {&*baseline, &patched}) {
          if (side->clean_up) side->clean_up();
        }
      }
    });
  });
  return review;
}

void add_exploration(const scenario::Outcome& exploration, result::Review& review) {
  const result::Scope& summary = exploration.results.at(0).scope;
  review.notes = summary.notes;
  const bool found = exploration.results.size() > 1;
  for (result::ScenarioReview& scenario : review.scenarios) {
    std::vector<result::Limit> limits = summary.limits;
    if (found && std::ranges::none_of(scenario.findings, [](const FindingChange& change) {
          return !change.finding.accepted && change.status != FindingChange::Status::kFixed;
        })) {
      limits.push_back({.text = "This script failed on the patched build before, but not now."});
    }
    for (const result::Limit& limit : limits) scenario.limits.patched.push_back(limit.text);
    if (!limits.empty()) scenario.coverage = Verdict::kBounded;
  }
}

std::string suite_build(const std::string& argument) {
  boost::system::error_code missing;
  if (!boost::filesystem::exists(argument, missing)) {
    fail("the build {} does not exist; give the path of a file or a folder", argument);
  }
  return boost::filesystem::absolute(argument).string();
}

result::ScenarioReview compare(const scenario::Outcome& baseline,
                               const scenario::Outcome& patched) {
  result::ScenarioReview review{.name = patched.name, .cover = patched.cover};
  if (baseline.error) review.error = "on the baseline: " + *baseline.error;
  if (patched.error) review.error = "on the patched build: " + *patched.error;
  if (review.error) return review;

  std::vector<std::string> models;
  review.coverage = Verdict::kProved;
  review.covered = result::Rung::kAll;
  for (const result::Result& result : patched.results) add_once(models, result.model);
  for (const std::string& model : models) {
    const BuildSummary old = summary_of(baseline, model);
    const BuildSummary now = summary_of(patched, model);
    review.verdicts.push_back({model, {old.verdict, now.verdict}});
    review.coverage = std::max(review.coverage, now.rest.verdict);
    review.covered = std::min(review.covered, now.rest.scope.covered);
    add_changes(review.findings, model, old, now);
    for (const result::Limit& limit : old.rest.scope.limits)
      add_once(review.limits.baseline, limit.text);
    for (const result::Limit& limit : now.rest.scope.limits)
      add_once(review.limits.patched, limit.text);
  }
  review.warnings = {warnings_of(baseline), warnings_of(patched)};
  std::ranges::stable_sort(review.findings, {}, &FindingChange::status);

  const result::Scope& old = baseline.results.at(0).scope;
  const result::Scope& now = patched.results.at(0).scope;
  review.calls = {old.calls, now.calls};
  review.syncs = {old.syncs, now.syncs};
  review.counts = compare_counts(baseline.calls, patched.calls);
  review.sequence = compare_sequences(baseline.calls, patched.calls);
  return review;
}

}  // namespace walcrash::vet
