#include "walcrash/wal/verify/verify.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/wal/verify/campaign.h"
#include "walcrash/wal/verify/checkers.h"

namespace walcrash::wal {
namespace {

bool sweeps(const Request& request, Sweep sweep) {
  return std::ranges::find(request.sweeps, sweep) != request.sweeps.end();
}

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

std::vector<std::string> notes(const Request& request, const Campaign& campaign,
                               const ProofSum& sum) {
  std::vector<std::string> all{
      "Checkers: segments, renames and two-phase.", interleaving_note(request),
      fmt::format("{} explored. The calls listed are those of one.",
                  counted(sum.runs(), "distinct run was", "distinct runs were"))};
  if (!request.sweeps.empty()) {
    all.push_back(fmt::format("{} tried, each on its own.",
                              counted(campaign.swept_plans, "further fault or delay was",
                                      "further faults or delays were")));
  }
  for (const auto& [phase, reason] : campaign.stops) {
    all.push_back(fmt::format("The log stopped {}: {}.", phase, reason));
  }
  return all;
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

// Gives `result` the sums and the limits of all runs.
void take_totals(result::Result& result, const result::Result& total) {
  result.crash_points = total.crash_points;
  result.checker_runs = total.checker_runs;
  result.classes = total.classes;
  result.seconds = total.seconds;
  result.scope.covered = total.scope.covered;
  result.scope.limits = total.scope.limits;
  decide(result);
}

}  // namespace

std::vector<Verified> verify(const Request& request, std::span<const model::Model> models) {
  const search::Checks all_checks =
      explore::in_process_checks(checks(request.strategy, request.workload));
  const Campaign campaign = run_campaign(request, all_checks, models);

  std::vector<Verified> out;
  for (std::size_t m = 0; m < models.size(); ++m) {
    const ProofSum& sum = campaign.sums[m];
    const std::size_t first = out.size();
    for (const ProofSum::FailingRun& failing : sum.failing_runs()) {
      out.push_back({explained(request, all_checks, models[m], failing), failing.run.trace});
    }
    if (out.size() == first) out.push_back({sum.total(), campaign.first_trace});
    take_totals(out[first].result, sum.total());
    for (Verified& verified : std::span(out).subspan(first)) {
      verified.result.name = text(request.strategy);
      verified.result.model = models[m].name;
      std::ranges::copy(notes(request, campaign, sum),
                        std::back_inserter(verified.result.scope.notes));
      for (const auto& [phase, reason] : campaign.stops) verified.stops.insert(phase);
    }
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
  if (sweeps(request, Sweep::kEachFault)) words.emplace_back("--faults each");
  if (sweeps(request, Sweep::kRaces)) words.emplace_back("--races");
  if (request.search.crashes != 1)
    words.push_back(fmt::format("--crashes {}", request.search.crashes));
  if (request.search.sector) words.push_back(fmt::format("--sector {}", *request.search.sector));
  if (request.search.cover != result::Rung::kAll)
    words.push_back(fmt::format("--cover {}", rung_name(request.search.cover)));
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace walcrash::wal
