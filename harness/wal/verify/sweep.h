// Families of faults, each tried in a run of its own.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "walcrash/wal/log/run.h"

namespace walcrash::wal {

enum class Sweep : std::uint8_t {
  kEachFault,  // --faults each: each error and a short write, at each call
  kEachSite,   // the same at the first call of each site
  kFullDisk,   // --disk-full with each number of blocks that the run needs more than
  kKills,      // a kill at each call, and a restart
  kRaces,      // --races: each call site of a sync is held back while the other actor runs
};

// Collects the plans of some sweeps from the runs that they are to disturb.
class SweepPlans {
 public:
  // Each plan adds to `base`.
  SweepPlans(std::vector<Sweep> sweeps, trace::FaultPlan base)
      : sweeps_(std::move(sweeps)), base_(std::move(base)) {}

  void learn_from(const LogRun& run);

  const std::vector<trace::FaultPlan>& plans() const { return plans_; }

 private:
  void add(const trace::Fault& fault);
  void add_at_each_call(const LogRun& run, trace::Fault::Kind kind);
  void add_budgets(const LogRun& run);

  std::vector<Sweep> sweeps_;
  trace::FaultPlan base_;
  std::vector<trace::FaultPlan> plans_;
  std::set<std::string> seen_;
  std::uint64_t budgets_ = 0;  // in blocks
};

}  // namespace walcrash::wal
