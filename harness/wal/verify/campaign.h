// Records a request's runs and proves them, a batch at a time, on all cores.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "walcrash/wal/verify/proof_sum.h"
#include "walcrash/wal/verify/verify.h"

namespace walcrash::wal {

// What all the runs came to. It does not depend on the number of cores.
struct Campaign {
  std::vector<ProofSum> sums;  // by model
  sim::TracePtr first_trace;
  std::uint64_t swept_plans = 0;
  std::map<std::string, std::string> stops;  // by phase: the first failure that stopped a run there
};

Campaign run_campaign(const Request& request, const search::Checks& checks,
                      std::span<const model::Model> models);

}  // namespace walcrash::wal
