#include "walcrash/explore/proof.h"

#include <algorithm>
#include <mutex>

#include <fmt/core.h>

#include "walcrash/base/hash.h"
#include "walcrash/base/text.h"
#include "walcrash/explore/casebook.h"
#include "walcrash/explore/second_crash.h"
#include "walcrash/explore/shortfall.h"
#include "walcrash/search/checker_validation.h"
#include "walcrash/search/run_budget.h"
#include "walcrash/trace/file.h"

namespace walcrash::explore {
namespace {

using End = search::Coverage::End;

constexpr std::uint32_t kFineSector = 512;
constexpr unsigned kFineLosses = 2;

class Proof {
 public:
  Proof(Prover::Session& session, const model::Model& model, const Options& options)
      : session_(&session),
        model_(&model),
        options_(&options),
        casebook_(session, model, options),
        result_{.model = model.name, .scope = session.scope} {
    result_.scope.sector = options.sector.value_or(sim::kBlockSize);
    session.hire(options.jobs);
  }

  result::Result run() {
    const Stopwatch stopwatch;
    const std::uint64_t runs_before = session_->answers.runs();
    try {
      run_passes();
    } catch (const search::OutOfTime&) {
      limit({"The time ran out before the search was done."});
    }
    result_.checker_runs += session_->answers.runs() - runs_before;
    result_.seconds += stopwatch.seconds();
    if (result_.scope.limits.empty() && !casebook_.closed())
      result_.scope.covered = result::Rung::kAll;
    if (result_.share) result::add_limit(result_, result::shard_limit());
    if (options_->keep_going && casebook_.closed()) {
      limit({"The search stopped because it had found too many causes. Mend or accept some."});
    }
    result_.violations = casebook_.take_findings();
    const auto hides = [](const result::Finding& f) { return f.accepted && f.lost.empty(); };
    if (std::ranges::any_of(result_.violations, hides)) {
      result_.scope.warnings.push_back(
          fmt::format("A known finding loses nothing. {}", result::kHidesOthers));
    }
    if (!result_.violations.empty()) result_.calls = session_->story().calls();
    result::decide(result_);
    return std::move(result_);
  }

 private:
  void run_passes() {
    if (options_->shard) result_.share = {.shard = *options_->shard, .work = work_digest()};
    if (!prove_one_crash()) return;
    if (options_->crashes > 1 && !prove_two_crashes()) return;
    if (!options_->sector) try_fine_tears();
    if (!session_->answers.saw_a_change() && options_->from_event == 0 && !options_->shard) {
      result_.scope.warnings.emplace_back(
          "No check read anything that the workload changed, so none could fail. Do the checks "
          "look at their current directory?");
    }
  }

  // These two return whether to go on with the next pass.
  bool prove_one_crash() {
    search::SearchContext inquiry = inquire(session_->answers, result_.scope.sector);
    const search::Checks& checks = session_->checks;
    // A checker's first run puts the whole directory on disk, which is no part of the search.
    const Stopwatch setting_up;
    search::require_repeatable_start(inquiry, checks.names.front());
    result_.seconds -= setting_up.seconds();
    search::require_good_start(inquiry, checks.names);
    if (!session_->judge) {
      session_->judge =
          checks.observe ? search::Judge(session_->answers, inquiry.states.shared_effects(),
                                         checks.allow_rollback, options_->jobs, options_->deadline)
                         : search::Judge();
    }
    inquiry.judge = &*session_->judge;
    const search::Coverage coverage = pass(inquiry, plan("searching"));
    result_.crash_points = coverage.crash_points;
    const bool go_on = conclude(inquiry, coverage);
    if (coverage.end != End::kOutOfTime && checks.spot_check && options_->prune) {
      search::spot_check(inquiry, checks.names);
    }
    return go_on;
  }

  bool prove_two_crashes() {
    SecondCrash second(*model_, result_.scope.sector, options_->bound);
    search::Answers answers(session_->checks.names.size(), [&](const search::Question& question) {
      return second.run(session_->checker(question.worker), question);
    });
    search::SearchContext inquiry = inquire(answers, result_.scope.sector);
    const search::Coverage coverage = pass(inquiry, plan("crashing the recovery"));
    result_.checker_runs += answers.runs() + second.runs();
    result_.scope.notes.push_back(fmt::format(
        "Each recovery was crashed in turn, with tears at {} bytes.", result_.scope.sector));
    limit(second.limits());
    return conclude(inquiry, coverage);
  }

  // No part of the proof: what it does not reach is a note, not a limit.
  void try_fine_tears() {
    search::SearchContext inquiry = inquire(session_->answers, kFineSector);
    search::Plan fine = plan("tearing at 512 bytes");
    fine.bound = std::min(options_->bound.value_or(kFineLosses), kFineLosses);
    fine.both_ends = false;
    const search::Coverage coverage = pass(inquiry, fine);
    if (coverage.end != End::kStopped) result_.scope.notes.push_back(fine_tears_note(coverage));
  }

  search::SearchContext inquire(search::Answers& answers, std::uint32_t sector) {
    // Shards must split the same classes, and each may have met other findings.
    if (options_->shard) return inquire(answers, sector, {});
    return inquire(answers, sector, casebook_.repairs());
  }

  search::SearchContext inquire(search::Answers& answers, std::uint32_t sector,
                                std::vector<sim::AddedSync> repairs) {
    const sim::Variant variant{sector, std::move(repairs), options_->dropped_syncs};
    return {{sim::derive_effects(session_->catalog, *model_, variant), options_->jobs},
            &answers,
            session_->judge ? &*session_->judge : nullptr,
            options_->deadline,
            options_->prune};
  }

  search::Plan plan(std::string_view phase) {
    search::Plan plan{
        .bound = options_->bound, .from_event = options_->from_event, .shard = options_->shard};
    if (!options_->progress) return plan;
    plan.on_class = [this, phase](const search::Frontier& frontier, const search::Class&,
                                  const sim::StateClass&) {
      const std::unique_lock lock(progress_mutex_, std::try_to_lock);
      if (!lock) return;
      options_->progress({model_->name,
                          phase,
                          result::Rung::kAll,
                          1.0 * frontier.explored_of_waiting() / frontier.waiting(),
                          {},
                          session_->answers.runs()});
    };
    return plan;
  }

  // Searches until the casebook is closed. Whenever a finding gets a repair, it starts again with
  // that in place, at the cost of look-ups alone.
  search::Coverage pass(search::SearchContext& inquiry, search::Plan plan) {
    plan.on_failures = [&](const search::Failures& failures) {
      aside([&] { casebook_.file(inquiry, failures, passes_); });
      return !casebook_.closed() && (options_->shard || !casebook_.awaits_repair());
    };
    while (true) {
      search::Coverage coverage = search::search(inquiry, plan);
      result_.classes += coverage.classes;
      search::Plan trial = plan;
      trial.on_class = this->plan("trying repairs").on_class;
      bool repaired = false;
      aside([&] { repaired = casebook_.repair(inquiry, trial); });
      if (coverage.end != End::kStopped || casebook_.closed()) {
        if (!inquiry.effects().variant.added.empty() && !casebook_.closed()) {
          look_behind_repairs(inquiry, plan);
          if (casebook_.closed()) coverage.end = End::kStopped;
        }
        ++passes_;
        if (result_.share) result_.share->deals.push_back(coverage.deal);
        return coverage;
      }
      if (repaired) inquiry = inquire(*inquiry.answers, inquiry.effects().variant.sector);
    }
  }

  // The program does not make a repair's sync, which may mend other faults than its finding.
  void look_behind_repairs(const search::SearchContext& repaired, const search::Plan& plan) {
    search::SearchContext inquiry =
        inquire(*repaired.answers, repaired.effects().variant.sector, {});
    const search::RunBudget allowance(*inquiry.answers, search::RunBudget::kLossesInFull);
    search::Plan again = plan;
    again.on_failures = [&](const search::Failures& failures) {
      aside([&] { casebook_.file_new(inquiry, failures, passes_); });
      return !casebook_.closed();
    };
    again.on_class = [&](const search::Frontier& frontier, const search::Class& which,
                         const sim::StateClass& choice) {
      if (plan.on_class) plan.on_class(frontier, which, choice);
      allowance.enforce(frontier);
    };
    const search::Coverage coverage = search::search(inquiry, again);
    result_.classes += coverage.classes;
    aside([&] { casebook_.repair(inquiry, plan); });
    if (coverage.end != End::kOutOfTime) return;
    result_.scope.notes.push_back(unrepaired_note(coverage, inquiry.effects().variant.sector));
  }

  bool conclude(const search::SearchContext& inquiry, const search::Coverage& coverage) {
    if (coverage.end == End::kStopped) return false;
    limit(inquiry.effects().limits);
    if (coverage.end != End::kComplete || coverage.skipped_states) {
      limit(shortfall(coverage, session_->story()));
    }
    return coverage.end != End::kOutOfTime;
  }

  void limit(const std::vector<std::string>& sentences) {
    for (const std::string& sentence : sentences) result::add_limit(result_, {.text = sentence});
  }

  // For work that does not count as the search's.
  void aside(const std::function<void()>& work) {
    const Stopwatch stopwatch;
    const std::uint64_t runs_before = session_->answers.runs();
    work();
    result_.checker_runs -= session_->answers.runs() - runs_before;
    result_.seconds -= stopwatch.seconds();
  }

  std::uint64_t work_digest() const {
    const search::Checks& checks = session_->checks;
    std::uint64_t digest = hash_bytes(
        fmt::format("{} {} {} {} {} {} {} {}", model_->name, checks.observe, checks.allow_rollback,
                    options_->sector.value_or(0), options_->bound.value_or(-1), options_->prune,
                    options_->crashes, options_->keep_going),
        trace::digest(*session_->catalog->trace));
    for (const std::string& name : checks.names) digest = hash_bytes(name, digest);
    // Two files of one name may hold different rules, so it is their effects that count.
    const auto all = sim::derive_effects(session_->catalog, *model_, {});
    for (const sim::Effect& effect : all->effects) digest = hash_mix(digest, effect.forced);
    for (const sim::Edge& edge : all->edges) {
      digest = hash_mix(hash_mix(digest, index_of(edge.dependent)), index_of(edge.needed));
    }
    return digest;
  }

  Prover::Session* session_;
  const model::Model* model_;
  const Options* options_;
  Casebook casebook_;
  result::Result result_;
  unsigned passes_ = 0;
  std::mutex progress_mutex_;
};

}  // namespace

result::Result prove(Prover::Session& session, const model::Model& model, const Options& options) {
  return Proof(session, model, options).run();
}

}  // namespace walcrash::explore
