// `walcrash postgres --regress`, on small suites in the layout of PostgreSQL's own.
#include "postgres/run.h"
#include "walcrash/postgres/regress/schedule.h"

namespace walcrash::test {
namespace {

std::vector<std::string> tests_in(const postgres::Schedule& schedule) {
  std::vector<std::string> names;
  for (const auto& test : schedule.tests) names.push_back(test.name);
  return names;
}

TEST_CASE("a schedule gives its tests in order, with the errors that each expects") {
  const Sandbox box;
  box.must("mkdir sql input expected && touch sql/a.sql sql/c.sql input/b.source");
  box.write("parallel_schedule", "# first\r\ntest: a\r\n\r\nignore: c\r\ntest: b  c");
  box.write("expected/a.out", "ERROR:  one\n");
  box.write("expected/a_1.out", "ERROR:  one\n ERROR: a row\nERROR:  two\n");
  const postgres::Schedule schedule = postgres::read_schedule(box.path("."));
  CHECK(tests_in(schedule) == std::vector<std::string>{"a", "b", "c"});
  CHECK(schedule.tests[0].errors == 2);
  CHECK(schedule.tests[1].sql.file == "input/b.source");
  box.write("parallel_schedule", "test: a\ntests: b");
  CHECK_THROWS_WITH(postgres::read_schedule(box.path(".")), Has("parallel_schedule:2"));
}

TEST_CASE("a module's tests and options come from its Makefile") {
  const Sandbox box;
  CHECK_THROWS_WITH(postgres::read_schedule(box.path(".")), Has("no parallel_schedule"));
  box.must("mkdir sql && touch sql/a.sql sql/b.sql sql/c.sql");
  box.write("m.conf", "wal_level = logical # needed\n");
  const std::string makefile =
      "REGRESS = a \\\n\tb\nREGRESS += c\nISOLATION = d\n"
      "REGRESS_OPTS = --temp-config $(top_srcdir)/contrib/m/m.conf --load-extension=hstore";
  box.write("Makefile", makefile);
  const postgres::Schedule schedule = postgres::read_schedule(box.path("."));
  CHECK(tests_in(schedule) == std::vector<std::string>{"a", "b", "c"});
  CHECK(schedule.extensions == std::vector<std::string>{"hstore"});
  CHECK(postgres::configuration_of(schedule.assignments) == "wal_level = 'logical'\n");
  box.write("Makefile", makefile + " --launcher=x");
  CHECK_THROWS_WITH(postgres::read_schedule(box.path(".")), Has("--launcher"));
}

void write_suite(const Sandbox& box) {
  box.must("mkdir sql expected");
  box.write("parallel_schedule", "test: make\ntest: change\n");
  box.write("sql/make.sql", "CREATE TABLE t (x int);\nCREATE TABLE other AS SELECT 1;\n");
  box.write("sql/change.sql", "SELECT 1 / 0;\nINSERT INTO t VALUES (1);\n");
  box.write("expected/change.out", "");
  box.must("chmod -R a+rX ..");
}

TEST_CASE("a test starts from what the earlier ones left, and goes on past errors", "[slow]") {
  const Sandbox box;
  write_suite(box);
  CHECK_THAT(run_postgres(box, "--regress . --only change --set synchronous_commit=off", 1),
             Has("sql/change.sql:2: INSERT") && Has("database regression: table public.t has") &&
                 Has("1 statement failed"));
}

TEST_CASE("a table is compared though a fault keeps its page from its file", "[slow]") {
  const Sandbox box;
  write_suite(box);
  box.write("sql/make.sql", "CREATE TABLE a AS SELECT 1 AS x; CREATE TABLE t AS TABLE a;");
  box.write("sql/change.sql",
            "BEGIN; SET LOCAL synchronous_commit = on; INSERT INTO a VALUES (2); COMMIT;\n"
            "SELECT 1;\nINSERT INTO t VALUES (2);\n");
  CHECK_THAT(run_postgres(box,
                          "--regress . --only change --set synchronous_commit=off "
                          "--kill 'write:base/*'",
                          1),
             Has("database regression: table public.t has"));
}

TEST_CASE("an interrupted night goes on with the tests that have not passed", "[.full]") {
  const Sandbox box;
  write_suite(box);
  const std::string journal = R"("$XDG_CACHE_HOME"/walcrash/regress-*)";
  const std::string seconds =
      box.must(fmt::format("{} >log & until grep -q '^ok' log; do kill -0 $! || exit; sleep 0.02; "
                           "done; kill $!; wait; jq '.results[0].seconds' {}",
                           postgres("--regress ."), journal));
  run_postgres(box, "--regress .", 0);
  CHECK(reported(box, ".results[0].seconds") == seconds);
  CHECK(reported(box, ".scenarios[].verdict") == "covered\ncovered\n");
  CHECK(box.sh("ls " + journal).status != 0);
}

}  // namespace
}  // namespace walcrash::test
