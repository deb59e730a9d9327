// `walcrash postgres --sql`, on the real server.
#include "postgres/run.h"

namespace walcrash::test {
namespace {

TEST_CASE("a script is read as people save it, and its promises have their lines", "[slow]") {
  const Sandbox box;
  box.must("mkdir sub && echo 'SELECT 7;' >sub/more.sql && chmod -R a+rX ..");
  box.write("setup.sql", "CREATE TABLE t (x text);");
  box.write("sub/a.sql",
            "\xEF\xBB\xBFSELECT $a$;$a$; SELECT 2;\r\n"
            "\\c postgres\r\n"
            "\\set ON_ERROR_STOP off\r\n"
            "SELECT 1 / 0;\r\n"
            "\\ir more.sql\r\n"
            "BEGIN;\r\n"
            "COPY t FROM stdin;\r\n"
            "one;\r\n"
            "\\.\r\n"
            "COMMIT");
  run_postgres(box, "--setup setup.sql --sql sub/a.sql --cover plug --set fsync=off", 1);
  const std::string marks = box.must(
      "walcrash show \"$XDG_CACHE_HOME\"/walcrash/*.trace | grep -o 'mark \".*\"' | "
      "sed 's|\"/.*/sub/|\"|'");
  CHECK(marks ==
        "mark \"[server] the server is up\"\n"
        "mark \"sub/a.sql:1: SELECT $a$;$a$;\"\n"
        "mark \"sub/a.sql:1: SELECT 2;\"\n"
        "mark \"sub/a.sql:4: SELECT 1 / 0;\"\n"
        "mark \"more.sql:1: SELECT 7;\"\n"
        "mark \"sub/a.sql:10: COMMIT\"\n"
        "mark \"[server] the server has shut down\"\n");
}

TEST_CASE("a finding quotes the promise, and names the object that differs", "[slow]") {
  const Sandbox box;
  box.write("a.sql",
            "-- walcrash: shut_down = false\nCREATE TABLE t (x int);\n-- walcrash: record\n"
            "INSERT INTO t VALUES (1);\n");
  CHECK_THAT(run_postgres(box, "--sql a.sql --set synchronous_commit=off", 1),
             Has("a.sql:4: INSERT INTO t VALUES (1);") &&
                 Has("database postgres: table public.t has 0 rows; the live server has 1 row"));
}

TEST_CASE("what cannot be run or judged is an error that says where", "[slow]") {
  const auto [option, sql, message] = GENERATE(table<std::string, std::string, std::string>({
      {"--sql", "SELECT 1;\nSELECT nonsense;",
       R"(a.sql:2: ERROR:  column "nonsense" does not exist)"},
      {"--sql /dev/null --setup", "\n\nSELECT 1 / 0;", "a.sql:3: ERROR:  division by zero"},
  }));
  const Sandbox box;
  box.write("a.sql", sql);
  CHECK_THAT(run_postgres(box, option + " a.sql", 2), Has(message));
}

TEST_CASE("lazy commits, and those of a procedure, may be lost or kept one by one", "[slow]") {
  const Sandbox box;
  box.write("a.sql", R"(-- walcrash: shut_down = false
    CREATE TABLE t (x text, at timestamptz DEFAULT now());
    -- walcrash: record
    SET synchronous_commit = off;
    INSERT INTO t VALUES (random());
    SELECT pg_logical_emit_message(false, 'padding', repeat('x', 5000));
    INSERT INTO t VALUES (random());
    RESET synchronous_commit;
    DO $$ BEGIN INSERT INTO t VALUES (1); COMMIT; DELETE FROM t; COMMIT; END $$;
  )");
  run_postgres(box, "--sql a.sql", 0);
  CHECK(reported(box, ".results[].verdict") == "covered\n");
}

TEST_CASE("a commit may be lost if the user's SQL made it lazy, and --set did not", "[slow]") {
  const Sandbox box;
  box.write("setup.sql", "CREATE TABLE t (x int);\n\\i included.sql");
  const std::string header = "-- walcrash: shut_down = false\n";
  const std::string options = "--setup setup.sql --sql a.sql --cover plug";
  box.write("included.sql", "ALTER DATABASE postgres SET synchronous_commit = off;");
  box.write("a.sql", header + "INSERT INTO t VALUES (1);");
  run_postgres(box, options, 0);
  box.write("included.sql", "");
  box.write("a.sql", header + "SHOW synchronous_commit;\nINSERT INTO t VALUES (1);");
  CHECK_THAT(run_postgres(box, options + " --set synchronous_commit=OFF", 1), Has("a.sql:3"));
}

TEST_CASE("a lost commit is found beside a statement that commits several times", "[slow]") {
  const Sandbox box;
  box.write("setup.sql", "CREATE TABLE t (x int);");
  box.write("a.sql", "CREATE INDEX CONCURRENTLY i ON t (x);\nINSERT INTO t VALUES (1);\n");
  run_postgres(box, "--setup setup.sql --sql a.sql --cover plug --set synchronous_commit=off", 1);
}

TEST_CASE("an index that amcheck does not know is compared with its table too", "[slow]") {
  const Sandbox box;
  box.write("setup.sql", R"(CREATE TABLE t (x int);
    CREATE INDEX stale ON t USING hash (x);
    CHECKPOINT;
    SELECT pg_relation_filepath('stale') AS file \gset
    \setenv FILE :file
    \! cp "$PGDATA/$FILE" "$PGDATA/old"
    INSERT INTO t VALUES (1);
    CHECKPOINT;
    \! mv "$PGDATA/old" "$PGDATA/$FILE"
  )");
  CHECK_THAT(run_postgres(box, "--setup setup.sql --sql /dev/null", 2),
             Has("index stale does not find rows that table t has"));
}

TEST_CASE("an empty script is covered", "[.full]") {
  const Sandbox box;
  run_postgres(box, "--sql /dev/null", 0);
  CHECK(reported(box, ".results[].verdict") == "covered\n");
}

TEST_CASE("a torn page is a violation without full-page writes", "[.full]") {
  const Sandbox box;
  box.write("setup.sql", "CREATE TABLE t AS SELECT g AS x FROM generate_series(1, 50) g;");
  box.write("a.sql", "CHECKPOINT; UPDATE t SET x = x + 1; CHECKPOINT;");
  run_postgres(box, "--setup setup.sql --sql a.sql", 0);
  run_postgres(box, "--setup setup.sql --sql a.sql --set full_page_writes=off", 1);
}

TEST_CASE("a large table that has passed is not taken for a torn one", "[slow]") {
  const Sandbox box;
  box.write("setup.sql", R"(CREATE TABLE t WITH (fillfactor = 10) AS
    SELECT g AS x FROM generate_series(1, 3000) g; VACUUM FREEZE t;)");
  box.write("a.sql", "UPDATE t SET x = 0 WHERE x = 1500;");
  CHECK_THAT(run_postgres(box, "--setup setup.sql --sql a.sql --set full_page_writes=off", 1),
             Has("table public.t") || Has("table t:"));
}

TEST_CASE("nothing that may differ is a false alarm", "[.full]") {
  const Sandbox box;
  run_postgres(box, "--sql \"$SOURCE\"/corpora/postgres/may-differ.sql --time-limit 1800", 0);
}

TEST_CASE("open_datasync fills and recycles segments safely", "[.full]") {
  run_postgres(Sandbox(),
               "--sql \"$SOURCE\"/corpora/postgres/fill-segments.sql "
               "--set wal_sync_method=open_datasync",
               0);
}

}  // namespace
}  // namespace walcrash::test
