// Scenario files, settings, and what a statement promises.
#include "walcrash/postgres/script.h"

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/postgres/cluster.h"
#include "walcrash/postgres/promise.h"

namespace walcrash::postgres {
namespace {

using test::Has;

TEST_CASE("the option --set becomes one line of configuration") {
  CHECK(configuration_line("WAL-Sync-Method=fsync") == "wal_sync_method = 'fsync'\n");
  CHECK(configuration_line("a.b = 'it's \\'") == "a.b = 'it''s \\\\'\n");
  CHECK(configuration_line("archive_command=true") == "archive_command = 'true'\n");
  for (const char* bad : {"fsync", "=off", "a b=c", "fsync=off\nport=1"}) {
    CHECK_THROWS_WITH(configuration_line(bad), Has("is not GUC=VALUE"));
  }
}

TEST_CASE("no setting opens the server, or leads it to another cluster") {
  const std::string name =
      GENERATE("Listen_Addresses", "include", "include-dir", "INCLUDE_IF_EXISTS", "data_directory",
               "primary_conninfo", "restore_command", "archive_command", "archive_cleanup_command",
               "stats_temp_directory", "promote_trigger_file");
  CHECK_THROWS_WITH(configuration_line(name + "=x"), Has("cannot be set"));
}

TEST_CASE("a header is read, and both parts of a script keep their lines") {
  const Script script = parse_script({Sql{"d/a.sql",
                                          "-- About.\n"
                                          "-- walcrash: cover = \"plug\"\n"
                                          "-- walcrash: set = [\n"
                                          "-- walcrash:   \"fsync=off\"]\n"
                                          "SELECT 1;\n"
                                          "-- walcrash: record \n"
                                          "SELECT 2;\n"}});
  CHECK(script.name == "a");
  CHECK(script.cover == result::Rung::kPlug);
  CHECK(script.model == "mainstream");
  CHECK(configuration_of(script.assignments) == "fsync = 'off'\n");
  CHECK_THAT(script.parts.at(0).setup.text, Has("SELECT 1;") && !Has("SELECT 2;"));
  CHECK(script.parts.at(0).recorded.text == "\n\n\n\n\n\nSELECT 2;\n");
}

TEST_CASE("a mistake in a header is an error with its line") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"\n-- walcrash: covr = \"all\"", "a.sql:2"},
      {"-- walcrash: set = \"port=1\"", "a.sql:1: port cannot be set"},
      {"SELECT 1;\n-- walcrash: standby = true", "a.sql:2"},
      {"-- walcrash: record\n\n-- walcrash: record", "a.sql:3"},
  }));
  CHECK_THROWS_WITH(parse_script({Sql{"a.sql", text}}), Has(message));
}

TEST_CASE("a file in UTF-16 is refused") {
  const test::Sandbox box;
  box.write("a.sql", std::string_view("\xFF\xFES\0", 4));
  CHECK_THROWS_WITH(read_sql(box.path("a.sql")), Has("save it as UTF-8"));
}

TEST_CASE("a promise survives being printed") {
  const bool flushed = GENERATE(false, true);
  const bool several = GENERATE(false, true);
  const Promise read =
      promise_in(mark_of(Promise{"a.sql:1: x", flushed, several})).value_or(Promise());
  CHECK(read.text == "a.sql:1: x");
  CHECK(read.flushed == flushed);
  CHECK(read.several_commits == several);
  CHECK(!promise_in(mark_of(LiveReading{"live/1", flushed})));
  CHECK(quoted_statement(" SELECT\n\t 1; ") == "SELECT 1;");
}

TEST_CASE("only a statement that may commit on its way is excused from being atomic") {
  const auto [statement, excused] = GENERATE(table<Statement, bool>({
      {{"CALL p()", {"CALL"}}, true},
      {{"call p()", {}, true}, true},
      {{"INSERT INTO t VALUES ('call concurrently')", {"INSERT 0 1"}}, false},
      {{"DO $$ BEGIN COMMIT; END $$", {"DO"}}, true},
      {{"DO $$ BEGIN PERFORM committed(); END $$", {"DO"}}, false},
      {{"CREATE INDEX CONCURRENTLY ON t (x)", {"CREATE INDEX"}}, true},
      {{"REFRESH MATERIALIZED VIEW CONCURRENTLY m", {"REFRESH MATERIALIZED VIEW"}}, false},
      {{"DROP DATABASE d", {"DROP DATABASE"}}, true},
      {{"VACUUM FULL", {"VACUUM"}}, true},  // each table has its own transaction
      {{"VACUUM t", {"VACUUM"}}, false},
      {{"BEGIN; DELETE FROM t; COMMIT", {"BEGIN", "DELETE 1", "COMMIT"}}, false},
      {{"COMMIT; DELETE FROM t", {"COMMIT", "DELETE 1"}}, true},
      {{"COMMIT AND CHAIN", {"COMMIT"}, false, true}, true},
  }));
  INFO(statement.text);
  CHECK(commits_on_the_way(statement) == excused);
}

}  // namespace
}  // namespace walcrash::postgres
