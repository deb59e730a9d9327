// The proving half of the pipeline.
#include "walcrash/scenario/pipeline.h"

#include <algorithm>
#include <set>

#include <boost/filesystem/path.hpp>
#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/version.h"
#include "walcrash/check/command.h"
#include "walcrash/conform/confirm/confirm.h"
#include "walcrash/conform/crash_device.h"
#include "walcrash/explore/prover.h"
#include "walcrash/model/model.h"
#include "walcrash/scenario/unprivileged.h"
#include "walcrash/trace/cleaned_pages.h"

namespace walcrash::scenario {
namespace {

constexpr std::string_view kNotSought = "it is not the one to confirm";

check::Commands commands_for(const Settings& settings, const trace::Recording& recording) {
  check::Commands commands = settings.commands;
  commands.recording = recording;
  commands.server = settings.recording.server;
  commands.server.timeout_seconds =
      commands.server.timeout_seconds.value_or(commands.timeout_seconds);
  return commands;
}

// Proves run after run. The time limit starts with the first. While it lives, this process is the
// settings' user.
class Proofs {
 public:
  Proofs(const Settings& settings, const Hooks& hooks)
      : settings_(&settings),
        hooks_(&hooks),
        models_(model::load_all(settings.models)),
        user_(settings.user) {
    checks_for(settings, {});  // refuses options that make no sense together
    if (settings.confirm) as_first_user([&] { conform::require_means(*settings.confirm); });
  }

  // `is_live` if the directory under test is still as the run left it.
  void add(const Run& run, bool is_live = false) {
    if (run.trace && hooks_->recorded) user_.as_caller([&] { hooks_->recorded(run); });
    if (!search_) search_ = search_from_now(*settings_);
    if (run.undisturbed) original_ = prover_of(run.undisturbed);
    const std::shared_ptr<explore::Prover> prover = run.trace ? prover_of(run.trace) : nullptr;
    if (!original_) original_ = prover;
    // Up to its window, a run is one of the schedules that the first stands for.
    search_->from_event = run.is_window && run.trace ? first_hold(*run.trace).value_or(0) : 0;
    search_->validate = !run.is_window;

    // How many runs are yet to be added is not known here.
    constexpr std::size_t kLikelyRuns = 8;
    search_->searches_after =
        models_.size() * (settings_->each_fault || settings_->races ? kLikelyRuns : 1);
    for (const model::Model& model : models_) {
      --search_->searches_after;
      result::Result result = prover ? prover->prove(model, *search_) : missed(run, model);
      result.name = run.name;
      result.scope.tested = settings_->tested;
      result.scope.tested->walcrash = version();
      if (run.has_evicting_twin) {
        std::erase(result.scope.limits,
                   result::Limit{.text = std::string(trace::CleanedPages::kLimit)});
        result::decide(result);
      }
      if (is_live && &model == &models_.front()) compare_with_directory(run.trace, result);
      if (prover && settings_->confirm) confirm_findings(*prover, run.trace, model, result);
      if (run.stopped_by_fault) {
        result.scope.notes.emplace_back(
            "The workload stopped on the injected fault, and promised nothing after it.");
      }
      std::ranges::copy(run.notes, std::back_inserter(result.scope.notes));
      std::ranges::copy(run.warnings, std::back_inserter(result.scope.warnings));
      if (hooks_->proved) user_.as_caller([&] { hooks_->proved(run, result); });
      results_.push_back(std::move(result));
    }
  }

  Next next() const {
    if (search_ && search_->deadline.passed()) return Next::kNothing;
    const bool found = std::ranges::any_of(results_, [](const result::Result& result) {
      return result::verdict_past_accepted(result) == result::Verdict::kViolation;
    });
    return found && !settings_->search.keep_going ? Next::kNoWindows : Next::kAll;
  }

  std::vector<result::Result> take() {
    warn_of_unused_acceptances(*settings_, results_);
    return std::move(results_);
  }

 private:
  std::shared_ptr<explore::Prover> prover_of(const sim::TracePtr& trace) const {
    return std::make_shared<explore::Prover>(trace, checks_for(*settings_, trace->recording),
                                             original_.get());
  }

  // It comes after the search, whose own errors say more. Only a violation goes without it when
  // time is up.
  void compare_with_directory(const sim::TracePtr& trace, const result::Result& result) const {
    if (result.verdict == result::Verdict::kBounded) return;
    try {
      check::compare_with_live_directory(
          commands_for(*settings_, trace->recording),
          *sim::intact_state(trace, trace->events.size()),
          result.verdict == result::Verdict::kViolation ? search_->deadline : Deadline());
    } catch (const search::OutOfTime&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  void confirm_findings(explore::Prover& prover, const sim::TracePtr& trace,
                        const model::Model& model, result::Result& result) const {
    for (result::Finding& finding : result.violations) {
      if (finding.accepted == kNotSought) continue;
      const std::string name =
          fmt::format("crash-{}-{}.img", finding.fingerprint, settings_->confirm->name);
      const std::string image = settings_->image.empty()
                                    ? (boost::filesystem::path(settings_->keep) / name).string()
                                    : settings_->image;
      finding.confirmation = conform::confirm({*settings_->confirm, image, as_first_user}, prover,
                                              trace, model, finding);
    }
  }

  result::Result missed(const Run& run, const model::Model& model) const {
    return {
        .model = model.name,
        .scope = {.cover = search_->cover, .faults = {run.name}, .limits = {{.text = run.missed}}}};
  }

  const Settings* settings_;
  const Hooks* hooks_;
  std::vector<model::Model> models_;
  Unprivileged user_;
  std::optional<explore::Options> search_;
  std::shared_ptr<explore::Prover> original_;  // of the run that the others repeat
  std::vector<result::Result> results_;
};

}  // namespace

std::vector<result::Result> record_and_prove(const Settings& settings, const Hooks& hooks) {
  Proofs proofs(settings, hooks);
  record_runs(settings, [&](const Run& run) {
    proofs.add(run, run.name.empty());
    return proofs.next();
  });
  return proofs.take();
}

std::vector<result::Result> prove(const Settings& settings, const sim::TracePtr& trace,
                                  const Hooks& hooks) {
  Proofs proofs(settings, hooks);
  record::require_change(*trace);
  proofs.add({.trace = trace});
  return proofs.take();
}

result::Result confirm(Settings settings, const sim::TracePtr& trace,
                       const std::string& fingerprint) {
  settings.search.repair = false;
  if (!fingerprint.empty()) {
    settings.search.accepts = [&](const result::Finding& finding) {
      return finding.fingerprint == fingerprint ? std::nullopt
                                                : std::optional(std::string(kNotSought));
    };
  }
  // A fingerprint does not tell its model. Of the built-in ones, each of these allows most.
  std::vector<std::string> models = settings.models;
  if (models.empty())
    models = {"linux", "posix", "ext4-writeback", "ext4-fast-commit", "legacy-fdatasync"};
  if (settings.models.empty() && fingerprint.empty()) models.resize(1);
  std::set<std::string> others;
  for (const std::string& model : models) {
    settings.models = {model};
    for (result::Result& result : prove(settings, trace)) {
      for (const result::Finding& finding : result.violations) others.insert(finding.fingerprint);
      std::erase_if(result.violations,
                    [](const result::Finding& finding) { return !finding.confirmation; });
      if (!result.violations.empty()) return std::move(result);
    }
  }
  fail("the search has no finding{} to confirm{}{}. Give the checker and the model of the report",
       fingerprint.empty() ? "" : " " + fingerprint, others.empty() ? "" : ", only ",
       fmt::join(others, ", "));
}

search::Checks checks_for(const Settings& settings, const trace::Recording& recording) {
  require_whole_server(settings);
  const search::Checks checks = check::command_checks(commands_for(settings, recording));
  return settings.adapt_checks ? settings.adapt_checks(checks) : checks;
}

}  // namespace walcrash::scenario
