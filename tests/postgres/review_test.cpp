// What a review of PostgreSQL needs: its tools, its settings, and a built-in log that is like it.
#include <algorithm>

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

TEST_CASE("the built-in log creates and removes segments with PostgreSQL's syncs", "[slow]") {
  const Sandbox box;
  box.write("w.sql",
            "SELECT pg_switch_wal(); CREATE TABLE t (); SELECT pg_switch_wal(); CHECKPOINT; DROP "
            "TABLE t;");
  // Only a finding's trace is kept.
  run_postgres(
      box, "--sql w.sql --cover plug --set wal_recycle=off --set synchronous_commit=off --keep k",
      1);
  const std::string options = " d --set recycle=off --set concurrent=off";
  box.must("walcrash wal init" + options +
           " && ASAN_OPTIONS=detect_leaks=0 walcrash record --dir d -o t -- walcrash wal write" +
           options);
  // From the first creation or removal up to the commit's sync or the next such call.
  const auto steps = [&](std::string_view trace, std::string_view call) {
    return box.must(
        fmt::format(R"(walcrash show {} | awk '$4 !~ /^(pg_)?wal/ || $3 == "write" {{ next }}
        on && $3 ~ /fdatasync|create|unlink/ {{ exit }}
        on || $3 == "{}" {{ on = 1; print $3, $4 ~ /te?mp/ ? "temporary" : $4 ~ /\// ? "segment" : "folder" }}')",
                    trace, call));
  };
  for (const auto& [call, count] : {std::pair{"create", 6}, {"unlink", 2}}) {
    const std::string ours = steps("t", call);
    CHECK(ours == steps("$(ls k/*.trace | head -n 1)", call));
    CHECK(std::ranges::count(ours, '\n') == count);
  }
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
