// Adds up the proofs of many runs under one model.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "walcrash/result/result.h"
#include "walcrash/wal/log/run.h"

namespace walcrash::wal {

class ProofSum {
 public:
  // A run with a finding that no earlier one had.
  struct FailingRun {
    LogRun run;
    trace::FaultPlan faults;
    result::Result result;
  };

  ProofSum(bool keep_going, result::Rung cover)
      : keep_going_(keep_going), total_{.scope = {.cover = cover}} {}

  // Whether this result makes later runs needless.
  bool ends_search(const result::Result& result) const;
  bool finished() const { return finished_; }

  void add(const LogRun& run, const trace::FaultPlan& faults, result::Result result);
  // Some runs were left out, so no rung is finished.
  void cut_short(std::string why);

  // The sums and the limits of all runs, with the scope of the first, and without findings.
  const result::Result& total() const { return total_; }
  // Gives those sums and limits to the result of one run.
  void give_totals(result::Result& result) const;
  std::uint64_t runs() const { return runs_; }
  const std::vector<FailingRun>& failing_runs() const { return failing_runs_; }

 private:
  bool keep_going_;
  bool finished_ = false;
  std::uint64_t runs_ = 0;
  result::Result total_;
  std::set<std::string> fingerprints_;
  std::vector<FailingRun> failing_runs_;
};

}  // namespace walcrash::wal
