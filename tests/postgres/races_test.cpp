// Several connections, and windows, on the real server.
#include "postgres/run.h"

namespace walcrash::test {
namespace {

TEST_CASE("several scripts run side by side, and may wait for each other's locks", "[slow]") {
  const Sandbox box;
  box.write("setup.sql", "CREATE TABLE t AS SELECT 0 AS x;");
  box.write("a.sql", "-- walcrash: shut_down = false\nBEGIN;\nUPDATE t SET x = x + 1;\nCOMMIT;\n");
  box.write("b.sql", "SELECT 1;\nUPDATE t SET x = x + 10;\n");
  const std::string options = "--setup setup.sql --sql a.sql --sql b.sql --cover plug";
  run_postgres(box, options, 0);
  CHECK(reported(box, ".results[].verdict") == "covered\n");
  CHECK_THAT(run_postgres(box, options + " --set synchronous_commit=off", 1),
             Has("table public.t"));
}

TEST_CASE("the recycling race is found from plain SQL", "[.full]") {
  const Sandbox box;
  run_postgres(box, R"(--sql "$SOURCE"/corpora/postgres/recycle.sql --races --cover plug)", 0);
  CHECK(faults_found(box) == "recycle-race\n");
  CHECK_THAT(reported(box, ".results[].violations[].schedule.held.text"), Has("fsync pg_wal"));
}

}  // namespace
}  // namespace walcrash::test
