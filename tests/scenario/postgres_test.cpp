// `walcrash postgres`, on the real server. The tests tagged [.full] take minutes, and run only when
// they are asked for; $WALCRASH_TEST_POSTGRES names another bin folder for all of them.
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/report/json.h"

namespace walcrash::test {
namespace {

using result::Verdict;

std::string command(std::string_view options) {
  return fmt::format(
      "walcrash postgres ${{WALCRASH_TEST_POSTGRES:+--bin \"$WALCRASH_TEST_POSTGRES\"}} {}",
      options);
}

std::vector<result::Result> prove(const Sandbox& box, const std::string& options, int status) {
  const Outcome outcome = box.sh(command(options + " --json out.json"));
  INFO(options << "\n" << outcome.out << outcome.err);
  REQUIRE(outcome.status == status);
  CHECK(box.must("ls -A \"$TMPDIR\"").empty());
  std::vector<result::Result> results;
  const result::ShardReport report = report::parse_report(box.read("out.json"), "out.json");
  if (const auto* plain = std::get_if<std::vector<result::Result>>(&report.results)) return *plain;
  for (const auto& scenario : std::get<std::vector<result::ScenarioResult>>(report.results)) {
    results.insert(results.end(), scenario.results.begin(), scenario.results.end());
  }
  return results;
}

void check_known(const result::Result& result, const std::string& page) {
  INFO(result.name << " under " << result.model);
  // Newer minor releases write a state file under a temporary name, which mends that fault.
  if (std::ranges::any_of(result.scope.activity, [](const result::Activity& row) {
        return row.kind == "rename" && row.path.starts_with("pg_twophase/");
      })) {
    CHECK(result.verdict == Verdict::kProved);
    return;
  }
  REQUIRE(!result.violations.empty());
  for (const result::Finding& finding : result.violations) {
    CHECK_THAT(finding.accepted.value_or(""), Has("known in stock") && Has(page));
  }
  CHECK(::access(source_path(page).c_str(), R_OK) == 0);
}

TEST_CASE("mistakes are found before a cluster is made") {
  const auto [options, message] = GENERATE(table<std::string, std::string>({
      {"--scenario comits", "did you mean 'commits'"},
      {"--bin /nonexistent", "there is no postgres in /nonexistent"},
      {"--set fsync", "is not GUC=VALUE"},
      {"--model ext5", "ext5"},
      {"--mutate '*'", "exactly one --scenario"},
  }));
  const Outcome outcome = Sandbox().sh("walcrash postgres " + options);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Has(message));
}

TEST_CASE("commits are proved, from folders that only the caller can enter", "[slow]") {
  const Sandbox box;
  const Outcome outcome = box.sh(
      "mkdir -m 700 own && cd own && mkdir tmp && cp \"$(command -v walcrash)\" . && "
      "PGHOST=/nowhere PGSERVICE=none TMPDIR=$PWD/tmp ./" +
      command("--scenario commits --json out.json"));
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK_THAT(box.must("find own -user $(id -u) -name out.json -exec cat {} +"), Has("\"proved\""));
}

TEST_CASE("settings that give up durability are violations", "[slow]") {
  const std::string setting = GENERATE("fsync=off", "synchronous_commit=off");
  const auto results = prove(Sandbox(), "--scenario commits --set " + setting, 1);
  CHECK(!results.at(0).violations.at(0).accepted);
}

TEST_CASE("the faults of stock PostgreSQL are found, labelled and replayed", "[slow]") {
  const Sandbox box;
  const auto results = prove(
      box,
      "--scenario recycle-race --scenario twophase-file --model linux --model ext4 --sector 4096",
      1);
  REQUIRE(results.size() == 4);
  for (const result::Result& result : results) {
    check_known(result, "docs/upstream/" + result.name + ".md");
  }
  box.must(results[0].violations[0].replay);
  CHECK(box.must("ls crash-*/pg_wal | grep ^0") ==
        "000000010000000100000000\n000000010000000100000001\n");
}

TEST_CASE("a scenario whose subject did not happen is an error", "[slow]") {
  const Outcome outcome =
      Sandbox().sh(command("--scenario recycle --set wal_recycle=off --bound 0"));
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Has("did not recycle"));
}

TEST_CASE("servers that are killed leave no shared memory behind", "[slow]") {
  const Sandbox box;
  const std::string orphans = "awk '$7 == 0 { print $2 }' /proc/sysvipc/shm";
  const std::string before = box.must(orphans);
  const Outcome outcome = box.sh(command("--scenario twophase & ") +
                                 "until [ -n \"$(find \"$TMPDIR\" -name '.s.PGSQL.5432' "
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
  const auto results = prove(Sandbox(), "", 0);
  REQUIRE(results.size() == 7);
  for (const std::size_t i : {0U, 1U, 2U}) CHECK(results[i].verdict == Verdict::kProved);
  check_known(results[3], "docs/upstream/recycle-race.md");
  if (!results[4].violations.empty()) check_known(results[4], "docs/upstream/twophase-epoch.md");
  check_known(results[5], "docs/upstream/twophase-file.md");
  check_known(results[6], "docs/upstream/receivewal-padding.md");
}

TEST_CASE("the sound scenarios are proved with each way to sync and to create", "[.full]") {
  const std::string setting = GENERATE("wal_sync_method=open_datasync", "wal_init_zero=off");
  prove(Sandbox(),
        "--scenario commits --scenario segments --scenario recycle --scenario twophase --set " +
            setting,
        0);
}

TEST_CASE("on ext4 a commit's fsync closes the race", "[.full]") {
  const auto results =
      prove(Sandbox(),
            "--scenario recycle-race --set wal_sync_method=fsync --model ext4 --model linux", 1);
  CHECK(results.at(0).verdict == Verdict::kProved);
  CHECK(results.at(1).verdict == Verdict::kViolation);
}

TEST_CASE("the option --races finds the race with no delay given", "[.full]") {
  const auto results = prove(Sandbox(), "--scenario recycle-race --races", 1);
  CHECK(results.at(0).scope.faults.empty());
}

TEST_CASE("a failed WAL fsync is survived only without restart_after_crash", "[.full]") {
  const std::string options = "--scenario commits --fail 'fsync:pg_wal/0*:EIO:2' --set ";
  prove(Sandbox(), options + "restart_after_crash=off", 0);
  const auto results = prove(Sandbox(), options + "restart_after_crash=on", 1);
  CHECK(results.at(0).violations.at(0).cause == "failed-sync: write pg_wal/#");
}

TEST_CASE("a disk that fills while a segment is created loses nothing", "[.full]") {
  const std::string restart = GENERATE("on", "off");
  prove(Sandbox(), "--scenario segments --disk-full 1500000 --set restart_after_crash=" + restart,
        0);
}

}  // namespace
}  // namespace walcrash::test
