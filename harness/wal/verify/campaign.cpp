#include "walcrash/wal/verify/campaign.h"

#include <algorithm>
#include <atomic>

#include "walcrash/base/error.h"
#include "walcrash/base/parallel.h"
#include "walcrash/base/text.h"
#include "walcrash/wal/verify/interleavings.h"

namespace walcrash::wal {
namespace {

constexpr std::size_t kBatchSize = 32;

class Campaigner {
 public:
  Campaigner(const Request& request, const search::Checks& checks,
             std::span<const model::Model> models)
      : request_(&request),
        checks_(&checks),
        models_(models),
        runner_(request.strategy, request.workload),
        campaign_{.sums = std::vector(models.size(),
                                      ProofSum(request.search.keep_going, request.search.cover))} {}

  Campaign run() && {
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
      ++campaign_.swept_plans;
      record_all(faults, [](const LogRun&) {});
    }
    prove_batch();
    for (ProofSum& sum : campaign_.sums) {
      if (!out_of_time_ || sum.finished()) continue;
      sum.cut_short(fmt::format("The time limit came after {}.", counted(sum.runs(), "run")));
    }
    return std::move(campaign_);
  }

 private:
  struct Item {
    LogRun run;
    trace::FaultPlan faults;
    std::size_t from_event = 0;
    std::vector<std::optional<result::Result>> results;  // by model
  };

  bool wanted() {
    throw_if_interrupted();
    if (std::ranges::all_of(campaign_.sums, &ProofSum::finished)) return false;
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
    if (run.stopped) campaign_.stops.emplace(run.stopped->phase, run.stopped->reason);
    const std::optional<std::size_t> shared = beginnings_.add(*run.trace);
    if (!shared) return;
    const bool is_first = !campaign_.first_trace;
    if (is_first) campaign_.first_trace = run.trace;
    batch_.push_back({std::move(run), faults, *shared});
    // Most wrong strategies fail in their first run.
    if (is_first || batch_.size() == kBatchSize) prove_batch();
  }

  void prove_batch() {
    // By model: the items from here on are not needed.
    std::vector<std::atomic<std::size_t>> ends(models_.size());
    for (std::size_t m = 0; m < models_.size(); ++m) {
      ends[m] = campaign_.sums[m].finished() ? 0 : batch_.size();
    }
    parallel_for(batch_.size(), request_->search.jobs,
                 [&](unsigned /*worker*/, std::size_t i) { prove(i, ends); });
    for (Item& item : batch_) {
      for (std::size_t m = 0; m < models_.size(); ++m) {
        ProofSum& sum = campaign_.sums[m];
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
        search::Checks checks = *checks_;
        // The checks are the same in every run, and read only through the fake filesystem.
        checks.spot_check = checks.spot_check && proved_ == 0;
        // There is a check for each file that any run may make.
        checks.must_be_able_to_fail = false;
        prover.emplace(item.run.trace, std::move(checks));
      }
      item.results[m] = prover->prove(models_[m], options);
      // A race may leave it too high, which only costs time.
      if (campaign_.sums[m].ends_search(*item.results[m])) {
        ends[m] = std::min(ends[m].load(), index + 1);
      }
    }
  }

  const Request* request_;
  const search::Checks* checks_;
  std::span<const model::Model> models_;
  Runner runner_;
  Campaign campaign_;
  Beginnings beginnings_;
  std::vector<Item> batch_;
  std::uint64_t proved_ = 0;
  bool out_of_time_ = false;
};

}  // namespace

Campaign run_campaign(const Request& request, const search::Checks& checks,
                      std::span<const model::Model> models) {
  return Campaigner(request, checks, models).run();
}

}  // namespace walcrash::wal
