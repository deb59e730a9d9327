// The built-in scenarios, on the real server. The tests tagged [.full] take minutes.
#include "postgres/run.h"

namespace walcrash::test {
namespace {

TEST_CASE("mistakes are found before a cluster is made") {
  const auto [options, message] = GENERATE(table<std::string, std::string>({
      {"--scenario comits", "did you mean 'commits'"},
      {"--bin /nonexistent", "there is no postgres in /nonexistent"},
      {"--set fsync", "is not GUC=VALUE"},
      {"--set include=/etc/other.conf", "include cannot be set"},
      {"--model ext5", "ext5"},
      {"--mutate '*'", "exactly one --scenario"},
      {"--sql missing.sql", "missing.sql"},
      {"--sql /dev/null --scenario commits", "not both"},
      {"--setup /dev/null", "--setup needs --sql"},
      {"--fuzz --sql /dev/null", "only one of"},
      {"--seed 1", "--seed needs"},
      {"--corpus c", "--corpus needs --fuzz"},
      {"--regress /nonexistent", "no parallel_schedule"},
      {"--standby", "--standby needs --sql"},
  }));
  const Outcome outcome = Sandbox().sh("walcrash postgres " + options);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Has(message));
}

TEST_CASE("commits are proved, from folders that only the caller can enter", "[slow]") {
  const Sandbox box;
  const Outcome outcome = box.sh(
      "mkdir -m 700 own && cd own && mkdir tmp && cp \"$(command -v walcrash)\" . && "
      "PGHOST=/nowhere PGSERVICE=none PGSSLNEGOTIATION=direct PGTZ=Nowhere TMPDIR=$PWD/tmp ./" +
      postgres("--scenario commits --sector 4096 --json out.json"));
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK_THAT(box.must("find own -user $(id -u) -name out.json -exec cat {} +"), Has("\"proved\""));
}

TEST_CASE("settings that give up durability are violations", "[slow]") {
  const std::string setting = GENERATE("fsync=off", "synchronous_commit=off");
  const Sandbox box;
  run_postgres(box, "--scenario commits --cover plug --set " + setting, 1);
  CHECK(faults_found(box) == "new\n");
}

TEST_CASE("the race of stock PostgreSQL is found, labelled and replayed", "[slow]") {
  const Sandbox box;
  run_postgres(box,
               "--scenario recycle-race --model linux --model ext4 --cover edges "
               "--set log_line_prefix=%m --set log_error_verbosity=verbose",
               1);
  CHECK(reported(box, ".results[].verdict") == "violation\nviolation\n");
  CHECK(faults_found(box) == "recycle-race\n");
  box.must(reported(box, ".results[0].violations[0].replay"));
  CHECK(box.must("ls crash-*/pg_wal | grep ^0") ==
        "000000010000000100000000\n000000010000000100000001\n");
}

TEST_CASE("an empty lock file stops the server from starting", "[slow]") {
  const Sandbox box;
  run_postgres(box, "--scenario startup", 1);
  CHECK(faults_found(box) == "lock-file\n");
}

TEST_CASE("pg_receivewal survives the plug being pulled", "[slow]") {
  const Sandbox box;
  box.sh(postgres("--scenario receivewal --cover plug --json out.json"));
  CHECK(reported(box, ".results[0].scope.covered") == "plug\n");
  CHECK_THAT(faults_found(box), !Has("new"));
}

TEST_CASE("a scenario whose subject did not happen is an error", "[slow]") {
  CHECK_THAT(
      run_postgres(Sandbox(), "--scenario recycle --set wal_recycle=off --time-limit 0.1", 2),
      Has("did not recycle"));
}

TEST_CASE("servers that are killed leave no shared memory behind", "[slow]") {
  const Sandbox box;
  const std::string orphans = "awk '$7 == 0 { print $2 }' /proc/sysvipc/shm";
  const std::string before = box.must(orphans);
  const Outcome outcome = box.sh(postgres("--scenario twophase & ") +
                                 "until [ -n \"$(find \"$TMPDIR\" -path '*/driver/.s.PGSQL.5432' "
                                 "2>/dev/null)\" ]; do kill -0 $! || exit; "
                                 "sleep 0.02; done; kill $!; wait $!");
  CHECK(outcome.status > 1);
  CHECK(box.must("ls -A \"$TMPDIR\"").empty());
  // A test that runs beside this one may have an orphan for as long as it takes.
  box.must(
      fmt::format("for n in $(seq 120); do {} | grep -qvxF '{}' || exit 0; sleep 1; done; exit 1",
                  orphans, before));
}

TEST_CASE("with no scenario named, only findings that are not known in stock fail", "[.full]") {
  const Sandbox box;
  run_postgres(box, "", 0);
  CHECK(reported(box, ".results[0:3][] | .name + \" \" + .verdict") ==
        "commits proved\nsegments proved\nrecycle proved\n");
  CHECK_THAT(faults_found(box), Has("lock-file receivewal-padding") && Has("recycle-race"));
}

TEST_CASE("the sound scenarios are proved with each way to sync and to create", "[.full]") {
  const std::string setting = GENERATE("wal_sync_method=open_datasync", "wal_init_zero=off");
  run_postgres(Sandbox(),
               "--scenario commits --scenario segments --scenario recycle --scenario twophase "
               "--set " +
                   setting,
               0);
}

TEST_CASE("the scenarios about the WAL are proved under every model", "[.full]") {
  run_postgres(
      Sandbox(),
      "--scenario commits --scenario segments --scenario recycle --model all --time-limit 3000", 0);
}

TEST_CASE("on ext4 a commit's fsync closes the race", "[.full]") {
  const Sandbox box;
  run_postgres(box,
               "--scenario recycle-race --set wal_sync_method=fsync --model ext4 --model linux", 1);
  CHECK(reported(box, ".results[].verdict") == "proved\nviolation\n");
}

TEST_CASE("a failed WAL fsync is survived only without restart_after_crash", "[.full]") {
  const Sandbox box;
  const std::string options = "--scenario commits --fail 'fsync:pg_wal/0*:EIO:2' --set ";
  run_postgres(box, options + "restart_after_crash=off", 0);
  run_postgres(box, options + "restart_after_crash=on", 1);
  CHECK(reported(box, ".results[0].violations[0].cause") == "failed-sync: write pg_wal/#\n");
}

TEST_CASE("a disk that fills while a segment is created loses nothing", "[.full]") {
  const std::string restart = GENERATE("on", "off");
  run_postgres(Sandbox(),
               "--scenario segments --disk-full 1500000 --set restart_after_crash=" + restart, 0);
}

}  // namespace
}  // namespace walcrash::test
