#include "walcrash/explore/proof.h"

#include <algorithm>
#include <deque>

#include <fmt/format.h>

#include "walcrash/base/error.h"
#include "walcrash/base/hash.h"
#include "walcrash/explore/coverage_text.h"
#include "walcrash/explore/progress_meter.h"
#include "walcrash/explore/second_crash.h"
#include "walcrash/findings/finding_set.h"
#include "walcrash/search/checker_validation.h"
#include "walcrash/search/search.h"
#include "walcrash/trace/file.h"

namespace walcrash::explore {
namespace {

using End = search::Coverage::End;
using Kind = result::Limit::Kind;
using result::Rung;

constexpr std::uint32_t kFineSector = 512;
constexpr unsigned kFineLosses = 2;
// With a finding in hand, a proof that is far too large is worth only this many seconds.
constexpr double kPatienceWithFinding = 5;

// One search of the trace: with one crash, with two, or with finer tears.
struct Pass {
  Pass(search::SearchContext given, search::Plan plan)
      : context(std::move(given)), search(context, std::move(plan)) {}

  search::SearchContext context;
  search::Search search;
  bool replaced = false;  // by a later pass of the same kind
  bool filed_all = true;  // every failure that the search returned
};

findings::Policy policy_of(const Options& options) {
  const auto known = [&options](const result::Finding& finding,
                                const std::string& without_fault) -> std::optional<std::string> {
    for (const std::string& fingerprint : {finding.fingerprint, without_fault}) {
      if (options.accepted.contains(fingerprint)) return options.accepted.at(fingerprint);
    }
    return options.accepts ? options.accepts(finding) : std::nullopt;
  };
  return {.keep_going = options.keep_going,
          .has_known = options.accepts || !options.accepted.empty(),
          .by_crash_point = static_cast<bool>(options.accepts),
          .known = known};
}

class Proof {
 public:
  Proof(Prover::Session& session, const model::Model& model, const Options& options)
      : session_(&session),
        model_(&model),
        options_(&options),
        judge_(session.judge()),
        meter_(options, model.name, session.answers),
        findings_([&session]() -> auto& { return session.description(); }, session.checks, model,
                  policy_of(options)),
        result_{.model = model.name, .scope = session.scope} {
    result_.scope.cover = options.cover;
    result_.scope.sector = options.sector.value_or(sim::kBlockSize);
    if (options.shard) result_.share = {.shard = *options.shard, .work = work_digest()};
    session.reserve_workers(options.jobs);
  }

  result::Result run() {
    const Stopwatch stopwatch;
    const std::uint64_t runs_before = runs();
    try {
      climb();
    } catch (const search::OutOfTime&) {
      limit(Kind::kGap, {"The time ran out while the checker itself was being tested."});
    }
    result_.checker_runs = runs() - runs_before - runs_on_findings_;
    for (const Pass& pass : passes_) account_for(pass);
    if (options_->repair) findings_.try_repairs(plan("trying repairs"), options_->cover);
    conclude();
    result_.seconds = stopwatch.seconds();
    return std::move(result_);
  }

 private:
  // A rung is covered once every pass has finished it, so the passes climb side by side.
  void climb() {
    search::Plan first_plan = plan("searching");
    first_plan.intact_only = options_->intact_only;
    first_plan.rough =
        session_->checks.rough_is_quicker && options_->cover < Rung::kAll && options_->crashes == 1;
    Pass& first = add_pass(session_->answers, result_.scope.sector, std::move(first_plan));
    if (!options_->validate) session_->trust_original();
    session_->validate_start(first.context);
    result_.crash_points = first.search.coverage().crash_points;
    if (options_->crashes > 1) add_second_crash();
    bool finished = true;
    for (const Rung rung : {Rung::kPlug, Rung::kEdges, Rung::kAll}) {
      if (rung > options_->cover || !finished) break;
      if (rung == Rung::kAll && second_crash_) take_time_for_recoveries();
      finished = std::ranges::all_of(
          passes_, [&](Pass& pass) { return pass.replaced || finish(pass, rung); });
      if (finished && rung == Rung::kPlug && options_->validate) validate_reads(first.context);
      if (finished) result_.scope.covered = lowest_covered();
    }
    if (findings_.closed()) return;
    const bool gave_up = first.search.coverage().end == End::kTooLarge;
    if (finished && !gave_up && options_->cover == Rung::kAll && !options_->sector)
      try_fine_tears();
    if (result_.scope.covered > Rung::kNone && must_be_able_to_fail()) require_meaning();
  }

  // A run may well have nothing to show if it repeats one that was searched, begins as another did,
  // or was stopped by a fault.
  bool must_be_able_to_fail() const {
    const sim::Catalog& catalog = *session_->catalog;
    const bool was_stopped =
        !catalog.faults.empty() && catalog.promises.size() == catalog.marks.size();
    const bool repeats = session_->original != nullptr && session_->original->was_searched();
    return session_->checks.must_be_able_to_fail && findings_.empty() && !was_stopped && !repeats &&
           options_->from_event == 0;
  }

  void require_meaning() {
    if (session_->checks.observe && !session_->checks.allow_rollback &&
        session_->catalog->faults.empty()) {
      search::require_change_at_a_mark(*session_->expectations, session_->checks.names.size(),
                                       options_->deadline);
      if (auto limit = search::marks_ahead_of_writes(
              *session_->expectations, session_->checks.names.size(), options_->deadline)) {
        result::add_limit(result_, {.text = std::move(*limit)});
      }
    }
    if (second_crash_ != nullptr && result_.scope.covered == options_->cover)
      require_recovery_write();
  }

  void require_recovery_write() {
    if (options_->shard && !second_crash_->any_recovery_wrote()) {
      // Another shard may have the states in which it does.
      search::Search whole(passes_.at(second_crashes_.size()).context, {.estimates = false});
      if (!whole.next_failures(options_->cover).empty()) return;
      if (whole.coverage().end == End::kOutOfTime) throw search::OutOfTime();
    }
    if (std::ranges::any_of(second_crashes_, &SecondCrash::any_recovery_wrote)) return;
    fail(
        "with --crashes 2, no recovery changed the crash state, so there was nothing to crash. The "
        "checker must recover in place, in its current directory; or leave the option out");
  }

  // Returns whether the pass has met every failure of the rung that it can, and is to go on.
  bool finish(Pass& pass, Rung rung) {
    ++stage_;
    while (true) {
      pass.search.set_patience(patience());
      const std::vector<search::Failure> failures = pass.search.next_failures(rung);
      if (failures.empty()) break;
      const std::uint64_t runs_before = runs();
      try {
        for (const search::Failure& failure : failures) {
          if (!findings_.closed()) findings_.add(pass.context, failure, stage_);
        }
      } catch (const search::OutOfTime&) {
        pass.filed_all = false;
      }
      runs_on_findings_ += runs() - runs_before;
      if (findings_.closed() || !pass.filed_all) return false;
    }
    return pass.search.coverage().end != End::kOutOfTime;
  }

  Rung lowest_covered() const {
    Rung lowest = Rung::kAll;
    for (const Pass& pass : passes_) {
      if (!pass.replaced) lowest = std::min(lowest, pass.search.coverage().covered);
    }
    return second_crash_ ? std::min(lowest, second_crash_->covered()) : lowest;
  }

  // How long to spend on a proof that is far too large.
  double patience() const {
    const double share = options_->deadline.seconds_left() / (1.0 + options_->searches_after);
    return findings_.empty() ? share : std::min(share, kPatienceWithFinding);
  }

  void validate_reads(search::SearchContext& context) {
    const search::Checks& checks = session_->checks;
    if (checks.spot_check && options_->prune) search::spot_check(context, checks.names);
    // With a second crash, that pass has the reads of both recoveries.
    if (must_be_able_to_fail()) search::require_sight(passes_.back().context, checks.names);
  }

  // Below `all`, a recovery whose own proof is large is cut short. Those answers will not do now.
  void take_time_for_recoveries() {
    if (second_crash_->was_cut_short()) {
      passes_.back().replaced = true;
      add_second_crash();
    }
    second_crash_->take_time();
  }

  void add_second_crash() {
    second_crash_ = &second_crashes_.emplace_back(*session_, *model_, *options_);
    add_pass(second_crash_->answers(), result_.scope.sector, plan("crashing the recovery"));
  }

  // It is part of `all`, though no proof: it stops at a few losses, and at each failing state.
  void try_fine_tears() {
    search::Plan fine = plan("tearing at 512 bytes");
    fine.first_rung = Rung::kAll;
    fine.bound = std::min(options_->bound.value_or(kFineLosses), kFineLosses);
    fine.past_failures = false;
    fine.estimates = false;
    fine_ = &add_pass(session_->answers, kFineSector, fine);
    if (!finish(*fine_, Rung::kAll)) {
      result_.scope.covered = std::min(result_.scope.covered, Rung::kEdges);
    }
  }

  Pass& add_pass(search::Answers& answers, std::uint32_t sector, search::Plan plan) {
    const sim::Variant variant{.sector = sector, .dropped = options_->dropped_syncs};
    return passes_.emplace_back(
        search::SearchContext{
            {sim::derive_effects(session_->catalog, *model_, variant), options_->jobs},
            &answers,
            &judge_,
            options_->deadline,
            options_->prune},
        std::move(plan));
  }

  search::Plan plan(std::string_view phase) {
    search::Plan plan{
        .bound = options_->bound, .from_event = options_->from_event, .shard = options_->shard};
    meter_.watch(plan, phase);
    return plan;
  }

  void account_for(const Pass& pass) {
    search::Coverage coverage = pass.search.coverage();
    if (!pass.filed_all) coverage.end = End::kOutOfTime;
    result_.classes += coverage.classes;
    if (pass.replaced) return;
    if (result_.share) result_.share->deals.push_back(coverage.assignment);
    if (findings_.closed()) return;
    if (&pass != fine_) {
      limit(Kind::kGap, pass.context.effects().limits);
      if (coverage.end == End::kNotYet && !coverage.skipped_states) return;
      limit(Kind::kSearch, coverage_text(coverage, session_->description()));
    } else if (coverage.end == End::kOutOfTime) {
      limit(Kind::kSearch, {fine_tears_text(coverage)});
    } else {
      result_.scope.notes.push_back(fine_tears_text(coverage));
    }
  }

  void conclude() {
    if (second_crash_ && !findings_.closed()) second_crash_->add_to(result_);
    if (options_->keep_going && findings_.closed()) {
      limit(Kind::kGap,
            {"The search stopped because it had too many findings. Fix or accept some."});
    }
    if (judge_.lacked_truth()) {
      limit(Kind::kGap, {"After the fault, the observer saw what no run without a fault vouches "
                         "for, and that may be the damage. Judge such runs with --check."});
    }
    if (result_.share) add_limit(result_, result::shard_limit());
    result_.violations = findings_.take();
    for (const result::Finding& finding : result_.violations) {
      if (finding.accepted && may_hide_others(finding))
        add_limit(result_, result::hidden_faults_limit());
    }
    if (!result_.violations.empty()) result_.calls = session_->description().calls();
    decide(result_);
  }

  void limit(Kind kind, const std::vector<std::string>& sentences) {
    for (const std::string& sentence : sentences) add_limit(result_, {kind, sentence});
  }

  std::uint64_t runs() const {
    std::uint64_t sum = session_->answers.runs();
    for (const SecondCrash& each : second_crashes_) sum += each.runs();
    return sum;
  }

  std::uint64_t work_digest() const {
    const search::Checks& checks = session_->checks;
    std::uint64_t digest =
        hash_bytes(fmt::format("{} {} {} {} {} {} {} {} {}", model_->name, checks.observe,
                               checks.allow_rollback, options_->sector.value_or(0),
                               options_->bound.value_or(-1), options_->prune, options_->crashes,
                               options_->keep_going, rung_name(options_->cover)),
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
  search::Judge judge_;
  ProgressMeter meter_;
  findings::FindingSet findings_;
  result::Result result_;
  std::deque<SecondCrash> second_crashes_;
  SecondCrash* second_crash_ = nullptr;  // the last of them
  std::deque<Pass> passes_;
  Pass* fine_ = nullptr;
  unsigned stage_ = 0;
  std::uint64_t runs_on_findings_ = 0;
};

}  // namespace

result::Result prove(Prover::Session& session, const model::Model& model, const Options& options) {
  return Proof(session, model, options).run();
}

}  // namespace walcrash::explore
