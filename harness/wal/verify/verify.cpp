#include "walcrash/wal/verify/verify.h"

#include <algorithm>
#include <atomic>
#include <map>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/parallel.h"
#include "walcrash/base/text.h"
#include "walcrash/wal/verify/checkers.h"
#include "walcrash/wal/verify/interleavings.h"
#include "walcrash/wal/verify/proof_sum.h"

namespace walcrash::wal {
namespace {

std::string interleaving_note(const Request& request) {
  if (!request.strategy.concurrent) return "The writer waits while the checkpointer works.";
  if (request.schedule) {
    return fmt::format("One interleaving of the writer and the checkpointer: --schedule {}.",
                       text(*request.schedule));
  }
  return fmt::format(
      "The search is of every interleaving of the writer and the checkpointer with up to {} at "
      "shared names, files and locks.",
      counted(request.preemptions, "preemption"));
}

// The plain search leaves out repairs, and the crashes that the run shares with an earlier one.
result::Result explained(const Request& request, const search::Checks& checks,
                         const model::Model& model, const ProofSum::FailingRun& failing) {
  result::Result result = failing.result;
  if (request.search.repair) {
    explore::Options options = request.search;
    options.progress = nullptr;
    options.announce = nullptr;
    result::Result again = explore::Prover(failing.run.trace, checks).prove(model, options);
    if (again.verdict == result::Verdict::kViolation) result = std::move(again);
  }
  Request alone = request;
  // A fault that is aimed at a call site has no option of its own.
  if (std::ranges::all_of(failing.faults.faults,
                          [](const auto& fault) { return fault.site == 0; })) {
    alone.faults = failing.faults;
    alone.sweeps.clear();
  }
  if (failing.run.unfired) alone.faults = {};
  for (result::Finding& finding : result.violations) {
    finding.hints.push_back("To check just this run: " +
                            command_line(alone, failing.run.schedule, model.name));
  }
  return result;
}

constexpr std::size_t kBatchSize = 32;

// Records a request's runs and proves them, a batch at a time, on all cores. What it comes to does
// not depend on their number.
class Campaign {
 public:
  Campaign(const Request& request, std::span<const model::Model> models)
      : request_(&request),
        checks_(explore::in_process_checks(checks(request.strategy, request.workload))),
        models_(models),
        runner_(request.strategy, request.workload),
        sums_(models.size(), ProofSum(request.search.keep_going, request.search.cover)) {}

  void run() {
    SweepPlans swept(request_->sweeps, request_->faults);
    std::optional<std::string> unfired;
    bool fired = false;
    record_all(request_->faults, [&](const LogRun& run) {
      swept.learn_from(run);
      fired = fired || !run.unfired;
      if (!unfired) unfired = run.unfired;
    });
    if (!fired && request_->faults_must_fire && !out_of_time_) fail("{}", *unfired);

    for (const trace::FaultPlan& faults : swept.plans()) {
      if (!wanted()) break;
      ++swept_plans_;
      record_all(faults, [](const LogRun&) {});
    }
    prove_batch();
    for (ProofSum& sum : sums_) {
      if (!out_of_time_ || sum.finished()) continue;
      sum.cut_short(fmt::format("The time limit came after {}.", counted(sum.runs(), "run")));
    }
  }

  std::vector<Verified> results(std::size_t m) const {
    std::vector<Verified> out;
    for (const ProofSum::FailingRun& failing : sums_[m].failing_runs()) {
      out.push_back({explained(*request_, checks_, models_[m], failing), failing.run.trace});
    }
    if (out.empty()) out.push_back({sums_[m].total(), first_trace_});
    sums_[m].give_totals(out.front().result);
    for (Verified& verified : out) {
      verified.result.name = text(request_->strategy);
      verified.result.model = models_[m].name;
      add_notes(verified, sums_[m].runs());
    }
    return out;
  }

 private:
  struct Item {
    LogRun run;
    trace::FaultPlan faults;
    std::size_t from_event = 0;
    std::vector<std::optional<result::Result>> results;  // by model
  };

  void add_notes(Verified& verified, std::uint64_t runs) const {
    std::vector<std::string>& notes = verified.result.scope.notes;
    notes.emplace_back("Checkers: segments, renames and two-phase.");
    notes.push_back(interleaving_note(*request_));
    notes.push_back(fmt::format("{} explored. The calls listed are those of one.",
                                counted(runs, "distinct run was", "distinct runs were")));
    if (!request_->sweeps.empty()) {
      notes.push_back(fmt::format(
          "{} tried, each on its own.",
          counted(swept_plans_, "further fault or delay was", "further faults or delays were")));
    }
    for (const auto& [phase, reason] : stops_) {
      notes.push_back(fmt::format("The log stopped {}: {}.", phase, reason));
      verified.stops.insert(phase);
    }
  }

  bool wanted() {
    throw_if_interrupted();
    if (std::ranges::all_of(sums_, &ProofSum::finished)) return false;
    out_of_time_ = request_->search.deadline.passed();
    return !out_of_time_;
  }

  void record_all(const trace::FaultPlan& faults, const std::function<void(const LogRun&)>& look) {
    const auto visit = [&](LogRun run) {
      look(run);
      take(std::move(run), faults);
    };
    if (request_->schedule) return visit(runner_.record(*request_->schedule, faults));
    const unsigned preemptions = request_->strategy.concurrent ? request_->preemptions : 0;
    for_each_interleaving(runner_, faults, preemptions, [&](LogRun run) {
      visit(std::move(run));
      return preemptions == 0 || wanted();
    });
  }

  void take(LogRun run, const trace::FaultPlan& faults) {
    if (run.stopped) stops_.emplace(run.stopped->phase, run.stopped->reason);
    const std::optional<std::size_t> shared = beginnings_.add(*run.trace);
    if (!shared) return;
    const bool is_first = !first_trace_;
    if (is_first) first_trace_ = run.trace;
    batch_.push_back({std::move(run), faults, *shared});
    // Most wrong strategies fail in their first run.
    if (is_first || batch_.size() == kBatchSize) prove_batch();
  }

  void prove_batch() {
    // By model: the items from here on are not needed.
    std::vector<std::atomic<std::size_t>> ends(models_.size());
    for (std::size_t m = 0; m < models_.size(); ++m) {
      ends[m] = sums_[m].finished() ? 0 : batch_.size();
    }
    parallel_for(batch_.size(), request_->search.jobs,
                 [&](unsigned /*worker*/, std::size_t i) { prove(i, ends); });
    for (Item& item : batch_) {
      for (std::size_t m = 0; m < models_.size(); ++m) {
        ProofSum& sum = sums_[m];
        if (!sum.finished()) sum.add(item.run, item.faults, std::move(item.results[m]).value());
      }
    }
    proved_ += batch_.size();
    batch_.clear();
    if (request_->progress) {
      request_->progress(fmt::format("{}: {}", text(request_->strategy), counted(proved_, "run")));
    }
  }

  void prove(std::size_t index, std::span<std::atomic<std::size_t>> ends) {
    Item& item = batch_[index];
    explore::Options options = request_->search;
    options.jobs = batch_.size() == 1 ? options.jobs : 1;
    options.repair = false;
    options.progress = nullptr;
    if (proved_ > 0) options.announce = nullptr;
    options.from_event = item.from_event;
    std::optional<explore::Prover> prover;
    item.results.resize(models_.size());
    for (std::size_t m = 0; m < models_.size(); ++m) {
      if (index >= ends[m]) continue;
      if (!prover) {
        search::Checks checks = checks_;
        // The checks are the same in every run, and read only through the fake filesystem.
        checks.spot_check = checks.spot_check && proved_ == 0;
        // There is a check for each file that any run may make.
        checks.must_be_able_to_fail = false;
        prover.emplace(item.run.trace, std::move(checks));
      }
      item.results[m] = prover->prove(models_[m], options);
      // A race may leave it too high, which only costs time.
      if (sums_[m].ends_search(*item.results[m])) {
        ends[m] = std::min(ends[m].load(), index + 1);
      }
    }
  }

  const Request* request_;
  search::Checks checks_;
  std::span<const model::Model> models_;
  Runner runner_;
  std::vector<ProofSum> sums_;  // by model
  sim::TracePtr first_trace_;
  std::uint64_t swept_plans_ = 0;
  std::map<std::string, std::string>
      stops_;  // by phase: the first failure that stopped a run there
  Beginnings beginnings_;
  std::vector<Item> batch_;
  std::uint64_t proved_ = 0;
  bool out_of_time_ = false;
};

}  // namespace

std::vector<Verified> verify(const Request& request, std::span<const model::Model> models) {
  Campaign campaign(request, models);
  campaign.run();
  std::vector<Verified> out;
  for (std::size_t m = 0; m < models.size(); ++m) {
    std::ranges::move(campaign.results(m), std::back_inserter(out));
  }
  return out;
}

std::string command_line(const Request& request, const Schedule& schedule, std::string_view model) {
  std::vector<std::string> words{"walcrash verify --model " + shell_quote(model)};
  for (const std::string& assignment : assignments(request.strategy)) {
    words.push_back("--set " + assignment);
  }
  if (request.workload != standard_workload()) {
    words.push_back("--workload " + shell_quote(text(request.workload)));
  }
  if (request.strategy.concurrent) words.push_back("--schedule " + text(schedule));
  std::ranges::copy(trace::option_texts(request.faults), std::back_inserter(words));
  if (std::ranges::count(request.sweeps, Sweep::kEachFault) > 0 ||
      std::ranges::count(request.sweeps, Sweep::kEachSite) > 0)
    words.emplace_back("--faults each");
  if (std::ranges::count(request.sweeps, Sweep::kRaces) > 0) words.emplace_back("--races");
  if (request.search.crashes != 1)
    words.push_back(fmt::format("--crashes {}", request.search.crashes));
  if (request.search.sector) words.push_back(fmt::format("--sector {}", *request.search.sector));
  if (request.search.cover != result::Rung::kAll)
    words.push_back(fmt::format("--cover {}", rung_name(request.search.cover)));
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace walcrash::wal
