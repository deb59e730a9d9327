// From a script to the scenario that runs it on real PostgreSQL.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "walcrash/postgres/cluster.h"
#include "walcrash/postgres/script.h"
#include "walcrash/scenario/scenario.h"

namespace walcrash::postgres {

bool has_faults(const scenario::Settings& settings);

// Of the built-in scripts.
std::vector<std::string> scenario_names();

// It has the faults and the limits of `base`, and also its models and its rung where those were
// given. `setup` runs before the script's own. It can be run while the cluster lives.
scenario::Scenario scenario_of(const Script& script, const Sql& setup, Cluster& cluster,
                               const scenario::Settings& base);

}  // namespace walcrash::postgres
