#include "walcrash/cli/postgres_options.h"

#include "walcrash/base/text.h"
#include "walcrash/cli/options.h"
#include "walcrash/postgres/cluster.h"

namespace walcrash::cli {

void add_setting_option(Verb& verb, const std::string& name, std::string help,
                        std::vector<std::string>& assignments) {
  repeatable(verb.parsed_option(name, "GUC=VALUE", std::move(help),
                                [&assignments](const std::string& one) {
                                  postgres::configuration_line(one);
                                  assignments.push_back(one);
                                }));
}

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
  add_setting_option(verb, "--set", "A setting for PostgreSQL's server", request.assignments);
  const auto give_initdb = [&request](const std::string& option) {
    request.initdb.push_back(postgres::initdb_option(option));
  };
  repeatable(verb.parsed_option(
      "--initdb", "OPTION", "An option for initdb, as in --initdb=--locale=C.UTF-8", give_initdb));
  for (const char* flag : {"--data-checksums", "--no-data-checksums"}) {
    verb.parsed_option(flag, "", "As for initdb", [=](const std::string&) { give_initdb(flag); })
        ->expected(0)
        ->disable_flag_override();
  }
  verb.parsed_option("--wal-segsize", "MB", "As for initdb (default: 1)",
                     [=](const std::string& size) { give_initdb("--wal-segsize=" + size); });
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
