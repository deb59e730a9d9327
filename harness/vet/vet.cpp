#include "walcrash/vet/vet.h"

#include <algorithm>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/scenario/trace_files.h"
#include "walcrash/vet/sequence.h"

namespace walcrash::vet {
namespace {

using result::Finding;
using result::FindingChange;
using result::Verdict;
using Status = FindingChange::Status;

// All that one build's runs showed under one model.
struct BuildSummary {
  Verdict verdict = Verdict::kProved;
  Verdict coverage = Verdict::kProved;  // the verdict, were it without findings
  std::vector<const Finding*> findings;
  std::vector<std::string> limits;
};

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

BuildSummary side_of(const scenario::Outcome& outcome, const std::string& model) {
  BuildSummary side;
  for (const result::Result& result : outcome.results) {
    if (result.model != model) continue;
    side.verdict = std::max(side.verdict, result.verdict);
    side.coverage =
        std::max(side.coverage, verdict_past_accepted(result::Result{.scope = result.scope}));
    for (const Finding& finding : result.violations) side.findings.push_back(&finding);
    for (const result::Limit& limit : result.scope.limits) add_once(side.limits, limit.text);
  }
  return side;
}

std::vector<std::string> warnings_of(const scenario::Outcome& outcome) {
  std::vector<std::string> all;
  for (const result::Result& result : outcome.results) {
    for (const std::string& warning : result.scope.warnings) add_once(all, warning);
  }
  return all;
}

void add_change(std::vector<FindingChange>& changes, Status status, const std::string& model,
                const Finding& finding) {
  const auto same = std::ranges::find_if(changes, [&](const FindingChange& change) {
    return change.status == status && change.finding.cause == finding.cause;
  });
  if (same == changes.end()) {
    changes.push_back({status, {model}, finding});
  } else {
    add_once(same->models, model);
  }
}

void add_changes(std::vector<FindingChange>& changes, const std::string& model,
                 const BuildSummary& baseline, const BuildSummary& patched) {
  for (const Finding* now : patched.findings) {
    const bool is_old = std::ranges::any_of(baseline.findings, [&](const Finding* old) {
      return old->cause == now->cause && (!old->accepted || now->accepted);
    });
    add_change(changes, is_old ? Status::kUnchanged : Status::kNew, model, *now);
  }
  for (const Finding* old : baseline.findings) {
    if (std::ranges::count(patched.findings, old->cause, &Finding::cause) > 0) continue;
    add_change(changes,
               patched.coverage == Verdict::kBounded ? Status::kNotReached : Status::kFixed, model,
               *old);
  }
}

std::vector<scenario::Outcome> run_on(const std::string& build, const ScenarioSource& source,
                                      const scenario::Listener& listener) {
  std::vector<scenario::Outcome> outcomes;
  source(build, [&](std::vector<scenario::Scenario> scenarios) {
    for (scenario::Scenario& scenario : scenarios) {
      scenario::Settings& settings = scenario.settings;
      for (auto* environment : {&settings.recording.environment, &settings.commands.environment}) {
        add_once(*environment, "WALCRASH_BUILD=" + build);
      }
      settings.search.keep_going = true;
    }
    outcomes = scenario::run_all(scenarios, listener);
  });
  return outcomes;
}

}  // namespace

result::Review review(const result::Builds<std::string>& builds, const ScenarioSource& source,
                      const scenario::Listener& listener) {
  const std::vector<scenario::Outcome> baseline = run_on(builds.baseline, source, listener);
  std::vector<scenario::Outcome> patched = run_on(builds.patched, source, listener);
  scenario::replayable_results(patched);
  result::Review review{.builds = builds};
  for (std::size_t i = 0; i < patched.size(); ++i) {
    review.scenarios.push_back(compare(baseline.at(i), patched[i]));
    std::ranges::copy(patched[i].results, std::back_inserter(review.results));
  }
  return review;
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
  result::ScenarioReview review{.name = patched.name};
  if (baseline.error) review.error = "on the baseline: " + *baseline.error;
  if (patched.error) review.error = "on the patched build: " + *patched.error;
  if (review.error) return review;

  std::vector<std::string> models;
  review.coverage = Verdict::kProved;
  review.covered = result::Rung::kAll;
  for (const result::Result& result : patched.results) {
    add_once(models, result.model);
    review.covered = std::min(review.covered, result.scope.covered);
  }
  for (const std::string& model : models) {
    const BuildSummary old = side_of(baseline, model);
    const BuildSummary now = side_of(patched, model);
    review.verdicts.push_back({model, {old.verdict, now.verdict}});
    review.coverage = std::max(review.coverage, now.coverage);
    add_changes(review.findings, model, old, now);
    for (const std::string& limit : old.limits) add_once(review.limits.baseline, limit);
    for (const std::string& limit : now.limits) add_once(review.limits.patched, limit);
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
