#include "walcrash/cli/postgres_options.h"

#include "walcrash/base/text.h"
#include "walcrash/cli/options.h"
#include "walcrash/postgres/cluster.h"

namespace walcrash::cli {

void add_postgres_options(Verb& verb, postgres::Request& request) {
  repeatable(verb.parsed_option(
      "--sql", "FILE",
      "A psql script to crash PostgreSQL in, with a connection of its own (then: --cover edges "
      "--model mainstream)",
      [&request](const std::string& path) { request.sql.push_back(postgres::read_sql(path)); }));
  verb.parsed_option(
      "--setup", "FILE", "A psql script to run before --sql, unrecorded",
      [&request](const std::string& path) { request.setup = postgres::read_sql(path); });
  verb.parsed_option(
      "--regress", "DIR",
      "Crash it in each test of src/test/regress, or of a contrib module (then: --cover plug)",
      [&request](const std::string& path) { request.regress = postgres::read_schedule(path); });
  verb.flag("--fuzz", "Crash it in generated SQL, until --time-limit or a new finding",
            request.fuzz);
  verb.option("--seed", "N", "For --fuzz, and for the checkpoints that --regress adds",
              request.seed);
  verb.option("--corpus", "DIR",
              "Where --fuzz keeps its inputs and findings (default: ~/.cache/walcrash/corpus)",
              request.corpus);
  verb.flag("--standby", "Run the SQL on a primary, and crash its synchronous standby",
            request.standby);
  verb.flag("--separate-wal", "Put pg_wal on a filesystem of its own", request.separate_wal);
  repeatable(verb.parsed_option("--set", "GUC=VALUE", "A setting for PostgreSQL's server",
                                [&request](const std::string& assignment) {
                                  request.configuration += postgres::configuration_line(assignment);
                                  request.assignments.push_back(assignment);
                                }));
  verb.option("--user", "NAME",
              "Whom root runs PostgreSQL as (default: sudo's caller, or else nobody)",
              request.user);
  add_options(verb, request.settings,
              {Group::kModels, Group::kSearch, Group::kEffort, Group::kFaults, Group::kFindings});
}

postgres::FuzzListener fuzz_listener(Outputs& outputs) {
  return {outputs.progress(), [](std::string_view line) { complain(printable(line)); }};
}

}  // namespace walcrash::cli
