// Each regression test as a scenario, which starts from the cluster that the earlier ones left.
#pragma once

#include <vector>

#include "walcrash/postgres/cluster.h"
#include "walcrash/postgres/request.h"

namespace walcrash::postgres {

// Those that the request selects. They share one cluster that only ever moves on, so they must be
// run in their order; any may be left out. Throws Error if the tests could not find their files.
std::vector<scenario::Scenario> regression_scenarios(const Request& request, Cluster& cluster);

}  // namespace walcrash::postgres
