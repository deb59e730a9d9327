#include "walcrash/cli/postgres_options.h"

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
  verb.flag("--standby", "Run --sql on a primary, and crash its synchronous standby",
            request.standby);
  verb.flag("--separate-wal", "Put pg_wal on a filesystem of its own", request.separate_wal);
  repeatable(verb.parsed_option("--set", "GUC=VALUE", "A setting for PostgreSQL's server",
                                [&request](const std::string& assignment) {
                                  request.configuration += postgres::configuration_line(assignment);
                                }));
  verb.option("--user", "NAME",
              "Whom root runs PostgreSQL as (default: sudo's caller, or else nobody)",
              request.user);
  add_options(verb, request.settings,
              {Group::kModels, Group::kSearch, Group::kEffort, Group::kFaults});
}

}  // namespace walcrash::cli
