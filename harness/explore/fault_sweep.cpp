#include "walcrash/explore/fault_sweep.h"

#include <algorithm>

#include "walcrash/explore/in_process_run.h"
#include "walcrash/trace/cleaned_pages.h"

namespace walcrash::explore {

std::vector<result::Result> prove_each_fault(const std::function<void(sim::Fs&)>& set_up,
                                             const std::function<void(sim::Fs&)>& workload,
                                             const search::Checks& checks,
                                             const model::Model& model, const Options& options) {
  const sim::TracePtr start = starting_trace(set_up);
  const InProcessRun plain = run_in_process(start, workload, trace::counting_allocations({}));
  Prover original(plain.trace, checks);
  std::vector<result::Result> results{original.prove(model, options)};
  for (const trace::FaultPlan& plan :
       trace::each_disturbance(plain.attempts, plain.attempts.size())) {
    for (const bool evicts : {false, true}) {
      InProcessRun run = run_in_process(start, workload, plan, evicts);
      result::Result& result =
          results.emplace_back(Prover(run.trace, checks, &original).prove(model, options));
      result.name =
          trace::option_texts(plan).front() + (evicts ? ", the failed pages evicted" : "");
      // The next run takes the place of that limit.
      if (std::erase(result.scope.limits,
                     result::Limit{.text = std::string(trace::CleanedPages::kLimit)}) == 0)
        break;
      decide(result);
    }
  }
  return results;
}

}  // namespace walcrash::explore
