// What the oracle must notice, and ordinary SQL that it must accept.
#include "postgres/run.h"

namespace walcrash::test {
namespace {

std::string run_sql(const Sandbox& box, const std::string& setup, const std::string& sql,
                    const std::string& options, int status) {
  box.write("setup.sql", setup);
  box.write("a.sql", sql);
  return run_postgres(box, "--setup setup.sql --sql a.sql --cover plug " + options, status);
}

TEST_CASE("each kind of change is missed when its commit is lost", "[slow]") {
  const auto [sql, message] = GENERATE(table<std::string, std::string>({
      {"SELECT setval('s', 1000);", "sequence public.s is at 0"},
      {"UPDATE t SET x = 4294967296;", "table public.t has 1 row"},
      {"COMMENT ON FUNCTION now IS NULL;", "pg_description (its older rows)"},
      {"BEGIN; INSERT INTO t VALUES (2); COMMIT AND CHAIN; DROP SEQUENCE s; COMMIT;",
       "COMMIT AND CHAIN"},
  }));
  const Sandbox box;
  CHECK_THAT(run_sql(box, "CREATE TABLE t AS SELECT 1::bigint AS x; CREATE SEQUENCE s;",
                     "-- walcrash: shut_down = false\n" + sql, "--set synchronous_commit=off", 1),
             Has(message));
}

TEST_CASE("a checkpoint holds what no commit has flushed", "[.full]") {
  const std::string sql =
      GENERATE("SELECT setval('s', 1000);", "SELECT pg_replication_origin_advance('o', '5/0');");
  run_sql(Sandbox(), "CREATE SEQUENCE s; SELECT pg_replication_origin_create('o');",
          sql + "\nCHECKPOINT;", "--set fsync=off", 1);
}

TEST_CASE("the live server is read while another session holds a lock", "[slow]") {
  const Sandbox box;
  box.write("b.sql", "SELECT 1;\nSELECT 1;\nINSERT INTO t VALUES (1);\n");
  CHECK_THAT(run_sql(box, "CREATE TABLE t (x int); CREATE TABLE old (x int);",
                     "BEGIN;\nDROP TABLE old;\nSELECT 1;\nSELECT 1;\nSELECT 1;\nCOMMIT;\n",
                     "--sql b.sql --set synchronous_commit=off", 1),
             Has("b.sql:3: INSERT"));
}

TEST_CASE("an application's own schema does not upset the oracle", "[slow]") {
  const Sandbox box;
  run_sql(box, R"(
    CREATE CAST (bigint AS text) WITH INOUT AS IMPLICIT;
    CREATE SCHEMA app;
    SET search_path = app;
    CREATE FUNCTION squeeze(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT btrim($1)';
    CREATE FUNCTION norm(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower(squeeze($1))';
    CREATE TABLE t (kind text, body text, words tsvector);
    CREATE INDEX by_body ON t (norm(body));
    CREATE INDEX ON t USING gin ((body::jsonb)) WHERE kind = 'json';
    CREATE INDEX ON t USING gin (words);
    CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler;
    CREATE TABLE owned USING other AS SELECT 1 AS x;
    CREATE ROLE app;
    GRANT USAGE ON SCHEMA app TO app;
    ALTER TABLE owned OWNER TO app;
    CREATE FUNCTION as_app(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
      $$ BEGIN ASSERT current_user = 'app'; RETURN $1; END $$;
    CREATE INDEX ON owned USING hash ((as_app(x) + as_app(0)));
    INSERT INTO t VALUES ('json', '{"a": 1}', ''), ('plain', 'b', array_to_tsvector('{C:\\temp}'));
  )",
          R"(-- walcrash: shut_down = false
    SET search_path = app;
    BEGIN; REINDEX INDEX app.by_body; PREPARE TRANSACTION 'p';
    ROLLBACK PREPARED 'p';
    \setenv PGOPTIONS '-c synchronous_commit=off'
    \c
    CREATE TABLE lazy ();
  )",
          "", 0);
}

}  // namespace
}  // namespace walcrash::test
