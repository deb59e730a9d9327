#include "walcrash/postgres/regress/regress.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <boost/filesystem/operations.hpp>
#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/text.h"
#include "walcrash/postgres/driver/driver.h"
#include "walcrash/postgres/promise.h"
#include "walcrash/postgres/scenarios.h"

namespace walcrash::postgres {
namespace {

constexpr std::size_t kCheckpointsInTest = 2;
constexpr double kSecondsForTest = 3600;

// What pg_regress gives its database and its sessions.
constexpr std::array kSessionSettings{"lc_messages = 'C'",
                                      "lc_monetary = 'C'",
                                      "lc_numeric = 'C'",
                                      "lc_time = 'C'",
                                      "bytea_output = 'hex'",
                                      "timezone_abbreviations = 'Default'",
                                      "timezone = 'America/Los_Angeles'",
                                      "datestyle = 'Postgres, MDY'",
                                      "intervalstyle = 'postgres_verbose'"};

std::string identifier(const std::string& name) {
  return '"' + boost::replace_all_copy(name, "\"", "\"\"") + '"';
}

std::string preparation(const Schedule& schedule) {
  const std::string database = identifier(schedule.database);
  std::string sql =
      fmt::format("\\set ON_ERROR_STOP on\nCREATE DATABASE {} TEMPLATE template0;\n", database);
  for (const char* setting : kSessionSettings) {
    sql += fmt::format("ALTER DATABASE {} SET {};\n", database, setting);
  }
  sql += fmt::format("\\c {}\n", database);
  for (const std::string& extension : schedule.extensions) {
    sql += fmt::format("CREATE EXTENSION {};\n", identifier(extension));
  }
  return sql;
}

// Its first line gets our commands in front, so that each line keeps its number.
Sql runnable(Sql sql, const Schedule& schedule, const std::string& base) {
  if (sql.file.ends_with(".source")) {
    for (const auto& [placeholder, value] :
         {std::pair<std::string, std::string>{"@abs_srcdir@", schedule.folder},
          {"@abs_builddir@", base},
          {"@libdir@", schedule.folder},
          {"@DLSUFFIX@", ".so"},
          {"'@testtablespace@'", ":'spare_dir'"}}) {
      boost::replace_all(sql.text, placeholder, value);
    }
  }
  sql.text.insert(0, fmt::format(R"(\cd {} \\ \c {} \\ )"
                                 R"(\set HIDE_TABLEAM on \\ \set HIDE_TOAST_COMPRESSION on \\ )",
                                 quoted_setting(schedule.folder), identifier(schedule.database)));
  return sql;
}

// Errors are expected in a test, so one that lacks a file would go on, and reach nothing.
void require_files(const Schedule& schedule) {
  if (::access(schedule.folder.c_str(), R_OK | X_OK) != 0) {
    fail_errno("the user who runs PostgreSQL cannot read {}", schedule.folder);
  }
  const bool loads_library = std::ranges::any_of(schedule.tests, [](const Schedule::Test& test) {
    return test.sql.text.find(":libdir '/regress'") != std::string::npos ||
           test.sql.text.find("@libdir@/regress") != std::string::npos;
  });
  if (loads_library && ::access((schedule.folder + "/regress.so").c_str(), R_OK) != 0) {
    fail("the tests need regress.so: run make in {}, for the build under test", schedule.folder);
  }
}

// The file numbers of the relations that the calls change, as an array of SQL. A run that ends in
// a shutdown has written every page that it changed.
std::string changed_files(scenario::Calls calls) {
  std::set<std::uint64_t> numbers;
  for (const result::Call& call : calls) {
    const std::string name = boost::filesystem::path(call.path).filename().string();
    const auto number = parse_number<std::uint32_t>(name.substr(0, name.find_first_of("_.")));
    if (number > 0U && !call.kind.ends_with("sync")) numbers.insert(*number);
  }
  return fmt::format("{{{}}}\n", fmt::join(numbers, ","));
}

void add_scope(const Schedule::Test& test, bool whole, scenario::Outcome& outcome) {
  const std::string start = "mark \"" + note_of(kFailedStatements);
  std::size_t failed = 0;
  for (const result::Call& call : outcome.calls) {
    if (!call.text.starts_with(start)) continue;
    failed = parse_number(split(call.text.substr(start.size()), '"').front()).value_or(0);
  }
  for (result::Result& result : outcome.results) {
    result.scope.notes.push_back(fmt::format(
        "{}the rows of catalogs that this test changes were compared and verified, and the "
        "server was not made to work on after its recovery.",
        whole ? "All tables, and " : "Only the tables and "));
    if (test.errors && failed > *test.errors && result.name == outcome.name) {
      result.scope.warnings.push_back(
          fmt::format("{} failed, where the test's expected output has at most {}.",
                      counted(failed, "statement"), counted(*test.errors, "error")));
    }
  }
}

scenario::Scenario scenario_of_test(const Request& request, std::size_t step, const Sql& sql,
                                    const std::string& base, Cluster& cluster) {
  const Schedule& schedule = *request.regress;
  const Schedule::Test& test = schedule.tests[step - 1];
  const bool has_spare = std::ranges::any_of(schedule.tests, [](const Schedule::Test& one) {
    return one.sql.text.find("@testtablespace@") != std::string::npos;
  });
  Script script{
      .name = test.name,
      .parts = {{.setup = {sql.file, has_spare ? "-- spare_dir\n" : ""}, .recorded = sql}},
      .cover = result::Rung::kPlug,
      .assignments = schedule.assignments,
      .go_on = false};
  apply(request, script);
  scenario::Scenario made = scenario_of(script, {}, cluster, request.settings);
  if (!request.settings.has("--time-limit")) made.settings.time_limit = kSecondsForTest;

  const std::string folder = cluster.last_folder();
  const auto statements = static_cast<std::size_t>(std::ranges::count(sql.text, ';'));
  for (auto* environment :
       {&made.settings.recording.environment, &made.settings.commands.environment}) {
    environment->insert(
        environment->end(),
        {"WALCRASH_PG_BASE=" + base, fmt::format("WALCRASH_PG_STEP={}", step),
         "WALCRASH_PG_TEST=" + folder,
         fmt::format("WALCRASH_PG_SEED={}", hash_bytes(test.name, request.seed.value_or(0))),
         fmt::format("WALCRASH_PG_CHECKPOINT_PERIOD={}", 1 + (statements / kCheckpointsInTest)),
         "PG_ABS_SRCDIR=" + schedule.folder, "PG_ABS_BUILDDIR=" + base,
         "PG_LIBDIR=" + schedule.folder, "PG_DLSUFFIX=.so"});
  }
  // A fault may keep a changed page from its file, and a restart renumbers all later files.
  const bool whole = has_faults(made.settings);
  made.on_recording = [folder, whole](const trace::Trace& /*trace*/, scenario::Calls calls) {
    write_file(folder + "/changed", whole ? "\n" : changed_files(calls));
  };
  made.finish = [finish = made.finish, &test, whole](const scenario::Scenario& scenario,
                                                     scenario::Outcome& outcome) {
    finish(scenario, outcome);
    add_scope(test, whole, outcome);
  };
  return made;
}

}  // namespace

std::vector<scenario::Scenario> regression_scenarios(const Request& request, Cluster& cluster) {
  const Schedule& schedule = request.regress.value();
  require_files(schedule);
  const std::string base = cluster.new_folder();
  write_file(file_of(base, "step", 0), preparation(schedule));
  std::vector<scenario::Scenario> scenarios;
  for (std::size_t step = 1; step <= schedule.tests.size(); ++step) {
    const Schedule::Test& test = schedule.tests[step - 1];
    const Sql sql = runnable(test.sql, schedule, base);
    write_file(file_of(base, "step", step), sql.text);
    if (request.scenarios.empty() || std::ranges::count(request.scenarios, test.name) > 0) {
      scenarios.push_back(scenario_of_test(request, step, sql, base, cluster));
    }
  }
  return scenarios;
}

}  // namespace walcrash::postgres
