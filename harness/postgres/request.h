// From a user's request to PostgreSQL's scenarios, ready to run.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/postgres/script.h"
#include "walcrash/scenario/scenario.h"

namespace walcrash::postgres {

struct Request {
  std::string user;                    // to become, if started as root; empty for the default
  std::string configuration;           // lines of postgresql.conf
  std::vector<std::string> scenarios;  // empty for all; one that is named is strict
  std::vector<Sql> sql;                // in place of the built-in scenarios
  std::optional<Sql> setup;
  bool standby = false;
  bool separate_wal = false;
  scenario::Settings settings;  // the models, the faults and the limits

  // Whether it has anything that a suite cannot use.
  bool is_for_postgres() const {
    return !user.empty() || !configuration.empty() || !sql.empty() || setup || standby ||
           separate_wal;
  }
};

// Makes a scratch cluster with the build in `bin`, and calls `use` with the scenarios, which can be
// run until it returns. Until then root is an ordinary user.
void with_scenarios(const Request& request, const std::string& bin,
                    const std::function<void(const std::vector<scenario::Scenario>&)>& use);

}  // namespace walcrash::postgres
