// What a review of PostgreSQL needs: its tools, its settings, and a built-in log that is like it.
#include "postgres/run.h"

namespace walcrash::test {
namespace {

TEST_CASE("pg_dump and the manual's archive command have their known faults", "[slow]") {
  const Sandbox box;
  run_postgres(box, "--scenario pg_dump", 1);
  CHECK(faults_found(box) == "output-folder\n");
  run_postgres(box, "--scenario pg_dump --model mainstream", 0);
  run_postgres(box, "--scenario archive --model mainstream", 1);
  CHECK(faults_found(box) == "archive-cp\n");
}

TEST_CASE("the other tools are durable on the common filesystems", "[.full]") {
  const std::string tool = GENERATE("initdb", "pg_basebackup", "pg_checksums", "pg_rewind");
  run_postgres(Sandbox(), "--model mainstream --scenario " + tool, 0);
}

TEST_CASE("a build is vetted against itself with one setting changed, and the review says so",
          "[slow]") {
  const Sandbox box;
  box.write("w.sql", "SELECT txid_current(), pg_logical_emit_message(true, 'a', 'b');");
  const Outcome outcome = box.sh(
      R"sh(bin=${WALCRASH_TEST_POSTGRES:-$(ls -d /usr/lib/postgresql/*/bin | tail -n 1)}
      walcrash vet postgres --baseline "${bin:-$(pg_config --bindir)}" --patched-set wal_sync_method=open_datasync \
        --data-checksums --wal-segsize 2 --sql w.sql --cover plug --json out.json)sh");
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK(reported(box, ".tested.patched.settings - .tested.baseline.settings | .[]") ==
        "wal_sync_method=open_datasync\n");
  CHECK_THAT(outcome.out, Has("PostgreSQL 1") && Has("--data-checksums") && Has("walcrash 0.") &&
                              Has("plug") && Has("O_DSYNC"));
}

}  // namespace
}  // namespace walcrash::test
