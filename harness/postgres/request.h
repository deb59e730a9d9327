// From a user's request to PostgreSQL's scenarios, ready to run.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/postgres/cluster.h"
#include "walcrash/postgres/regress/schedule.h"
#include "walcrash/postgres/script.h"
#include "walcrash/scenario/scenario.h"
#include "walcrash/scenario/unprivileged.h"

namespace walcrash::postgres {

struct Request {
  std::string user;                      // to become, if started as root; empty for the default
  std::vector<std::string> assignments;  // GUC=VALUE
  std::vector<std::string> initdb;       // its options
  // Scenarios or regression tests; empty for all. A built-in scenario that is named is strict.
  std::vector<std::string> scenarios;
  bool standby = false;
  bool separate_wal = false;
  scenario::Settings settings;  // the models, the faults and the limits

  // In place of the built-in scenarios, one of:
  std::vector<Sql> sql;
  std::optional<Schedule> regress;
  bool fuzz = false;
  std::vector<Script> scripts;  // from the fuzzer

  std::optional<Sql> setup;           // for `sql`
  std::optional<std::uint64_t> seed;  // for `regress` and `fuzz`
  std::string corpus;                 // for `fuzz`; empty for the default

  // Whether it has anything that a suite cannot use.
  bool is_for_postgres() const {
    return !user.empty() || !assignments.empty() || !initdb.empty() || standby || separate_wal ||
           !sql.empty() || setup || regress || fuzz || seed || !corpus.empty();
  }
};

// Throws Error if its options make no sense together.
void require_sense(const Request& request);

// Gives the script the request's settings and switches.
void apply(const Request& request, Script& script);

// A scratch cluster of one build. While it lives, root is an ordinary user.
struct Workshop {
  // Throws Error if that user cannot run the build, or read the models that `scripts` would use.
  Workshop(const Request& request, std::string build, const std::vector<Script>& scripts);

  std::string bin;
  scenario::Unprivileged user;
  Cluster cluster;
};

// Makes a workshop with the build in `bin`, and calls `use` with the scenarios, which can be run
// until it returns.
void with_scenarios(const Request& request, const std::string& bin,
                    const std::function<void(const std::vector<scenario::Scenario>&)>& use);

}  // namespace walcrash::postgres
