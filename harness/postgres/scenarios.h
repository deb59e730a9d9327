// The suite for real PostgreSQL that is built into the binary.
#pragma once

#include <string>
#include <vector>

#include "walcrash/postgres/cluster.h"
#include "walcrash/scenario/scenario.h"

namespace walcrash::postgres {

std::vector<std::string> scenario_names();

// Every scenario, with the models, the faults and the limits of `base`. They can be run while the
// cluster lives.
std::vector<scenario::Scenario> scenarios(const Cluster& cluster, const scenario::Settings& base);

}  // namespace walcrash::postgres
