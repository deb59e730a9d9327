// Verdicts on real programs.
#include "cli/fixture.h"

namespace walcrash::test {
namespace {

TEST_CASE("replacing a file takes a sync of the file and of its directory") {
  struct Row {
    std::string_view script;
    int strict;
    int with_rollback;
  };
  const Row row = GENERATE(Row{"echo new > t; mv t f", kViolation, kViolation},
                           Row{"echo new > t; mv t f; sync .", kViolation, kViolation},
                           Row{"echo new > t; sync t; mv t f", kViolation, kProved},
                           Row{kSafeReplace, kProved, kProved});
  Cli().run(row.strict, "--observe 'cat f'", row.script);
  Cli().run(row.with_rollback, "--observe 'cat f' --allow-rollback", row.script);
}

TEST_CASE("SQLite's rollback journal keeps a commit only with synchronous=EXTRA") {
  const auto transaction = [](int status, std::string_view level) {
    const Cli cli;
    cli.must("sqlite3 d/db 'CREATE TABLE t (x)'");
    return cli.run(status, "--sector 512 --observe 'sqlite3 db \"SELECT * FROM t\"'",
                   fmt::format("sqlite3 db 'PRAGMA journal_mode=DELETE; PRAGMA synchronous={}; "
                               "INSERT INTO t VALUES (1)' > /dev/null && echo committed",
                               level));
  };
  transaction(kViolation, "OFF");
  CHECK(transaction(kViolation, "FULL").lost() == "unlink db-journal");
  CHECK(transaction(kProved, "EXTRA").results().at(0).at("checker_runs").get<std::uint64_t>() <=
        100);
}

TEST_CASE("batched recycling of 64 files needs the one fsync of the directory") {
  const auto recycle = [](int status, std::string_view variant) {
    const Cli cli;
    cli.must("seq 64 > numbers; for i in $(seq 64); do echo $i > d/old$i; done");
    return cli.expect(
        status, "run",
        fmt::format("--dir d --check '\"$SOURCE/examples/recycled.sh\"' --each numbers "
                    "-- \"$SOURCE/examples/recycle.sh\" d {}",
                    variant));
  };
  CHECK(recycle(kProved, "").results().at(0).at("checker_runs").get<std::uint64_t>() <= 64 * 5);

  const Report broken = recycle(kViolation, "forget");
  CHECK(broken.results().at(0).at("violations").size() == 1);
  CHECK_THAT(broken.lost(), Has("rename old"));
  CHECK_THAT(broken.finding().at("repair").at("text").get<std::string>(),
             Has("fsync the directory (.)"));
}

TEST_CASE("failures that take a particular combination of renames are found") {
  const Cli cli;
  cli.must("cd d && touch a b c e");
  constexpr std::string_view kRenames = "mv a A; mv b B; mv c C; mv e E; echo moved";

  SECTION("two are lost together") {
    const Report report = cli.run(
        kViolation, "--check '[ ! -s \"$WALCRASH_MARKS\" ] || [ -e A ] || [ -e C ]'", kRenames);
    CHECK(report.lost() == "rename a to A; rename c to C");
  }
  SECTION("an earlier one is lost and a later one kept") {
    const std::string check = "--check '[ ! -e E ] || [ -e B ]'";
    cli.record(kRenames);
    CHECK(cli.expect(kViolation, "check", "trace " + check).lost() == "rename b to B");
    cli.expect(kProved, "check", "trace --model sequential " + check);
  }
}

TEST_CASE("a trace is checked without its directory, and the worst model decides") {
  const Cli cli;
  cli.record("echo new > t; mv t f");
  cli.must("rm -r d");
  const Report report = cli.expect(kViolation, "check",
                                   "trace --observe 'cat f' --allow-rollback "
                                   "--model sequential --model linux --html r.html --junit r.xml");
  REQUIRE(report.results().size() == 2);
  CHECK(report.results()[0].at("verdict").get<std::string>() == "proved");
  CHECK(report.results()[1].at("model").get<std::string>() == "linux");
  CHECK_THAT(cli.read("r.html"), Has("rename t to f"));
  CHECK_THAT(cli.read("r.xml"), Has("<failure"));
  CHECK_THAT(cli.must("walcrash show trace"), Has("write t (4 bytes at 0)") && Has("mv["));
}

TEST_CASE("a search that is cut short is bounded") {
  const Cli cli;
  cli.record("for i in 1 2 3 4 5 6; do : > $i; done");
  const std::string check = "trace --check 'ls > /dev/null' ";
  cli.expect(kBounded, "check", check + "--bound 1");
  cli.expect(kBounded, "check", "trace --check 'sleep 100' --time-limit 0.3");

  const auto runs = [&](std::string_view options) {
    const Report report = cli.expect(kProved, "check", fmt::format("trace {}", options));
    return report.results().at(0).at("checker_runs").get<std::uint64_t>();
  };
  CHECK(runs("--check 'test -e f' --no-prune --jobs 1") >= 64);
  CHECK(runs("--check 'test -e f'") < 10);
}

TEST_CASE("the time limit does not stop the recording") {
  Cli().run(kBounded, "--check 'sleep 100' --time-limit 0.2", "sleep 0.5; echo new > f");
}

TEST_CASE("a checker that breaks in the trial of a repair does not cost the finding") {
  const Cli cli;
  cli.must("touch d/a");
  cli.record("mkdir s; sync .; mv a A; : > s/1; : > s/2; echo moved");
  const std::string check = R"([ -s "$WALCRASH_MARKS" ] || exit 0
      test -e A && { [ -e s/1 ] || [ ! -e s/2 ] || rm )" +
                            shell_quote(cli.path("d/f")) + "; }";
  const Report report = cli.expect(kViolation, "check", "trace --check " + shell_quote(check));
  CHECK_THAT(report.out, Has("No repair could be tried"));
}

TEST_CASE("ignored paths stay as they were") {
  Cli().run(kProved, "--ignore '*.log' --observe 'cat f; ls *.log 2>&1; true'",
            fmt::format("echo started > a.log; {}; echo done >> a.log", kSafeReplace));
}

TEST_CASE("a finding's replay command rebuilds its state") {
  const Cli cli;
  cli.write("my model.toml", "name = 'mine'\nsummary = 'As linux.'\nextends = 'linux'\n");
  const std::string options = GENERATE("", "-o trace", "--model 'my model.toml'");
  const Report report = cli.run(kViolation, "--observe 'cat f' " + options,
                                "echo new > t; sync t; mv t f; echo done");
  const std::string command = report.finding().at("replay").get<std::string>();
  CHECK_THAT(report.out, Has(command));

  cli.must("mkdir elsewhere && cd elsewhere && " + command);
  CHECK(cli.must("cat elsewhere/crash-*/f elsewhere/crash-*.marks") == "old\ndone\n");
  CHECK_THAT(cli.sh("cd elsewhere && " + command).err, Has("not an empty directory"));
}

TEST_CASE(
    "the cache keeps a day's traces and the newest others, and a finding does not depend on it") {
  const Cli cli;
  cli.must(
      "cd \"$XDG_CACHE_HOME\"; mkdir walcrash; for i in $(seq 10 39); do "
      "touch -d \"$((i > 14 ? i + 30 : i)) hours ago\" walcrash/0123456789$i.trace; done");
  cli.run(kViolation, "--observe 'cat f'", "echo new > f");
  CHECK(cli.must("cd \"$XDG_CACHE_HOME\"/walcrash; ls | wc -l; ls *8910.trace") ==
        "15\n012345678910.trace\n");

  const Outcome outcome = cli.sh("XDG_CACHE_HOME=$PWD/d walcrash run --dir d --observe 'cat f' " +
                                 workload("echo > f"));
  CHECK(outcome.status == kViolation);
  CHECK_THAT(outcome.out, Has("-o TRACE"));
  CHECK(cli.must("ls d") == "f\n");
}

TEST_CASE("an accepted finding does not hide a new one") {
  const Cli cli;
  cli.must("touch d/a d/b");
  cli.record("mv a A; echo one; rm b; echo two");
  const std::string check = "trace --observe ls ";
  const Report all = cli.expect(kViolation, "check", check + "--keep-going");
  const auto& findings = all.results().at(0).at("violations");
  // The rename, the unlink before and after the exit, and both at once.
  REQUIRE(findings.size() == 4);

  std::string known = check;
  for (const report::Json& finding : findings) {
    cli.expect(kViolation, "check", known);
    known += fmt::format(" --accept {}='we know'", finding.at("fingerprint").get<std::string>());
  }
  const Outcome every = cli.sh("walcrash check " + known);
  CHECK(every.status == kProved);
  CHECK_THAT(every.out, Has("we know"));
}

// As in "fsync t: needed".
std::vector<std::string> judgements(const Report& report) {
  std::vector<std::string> lines;
  for (const report::Json& sync : report.json.at("syncs")) {
    const report::Json& needed = sync.at("needed");
    const std::string word = needed.is_null() ? "unknown" : needed.dump();
    lines.push_back(sync.at("call").get<std::string>() + " " + sync.at("path").get<std::string>() +
                    ": " + word);
  }
  return lines;
}

TEST_CASE("mutate tells needed syncs from redundant ones") {
  using Lines = std::vector<std::string>;
  const Cli cli;
  const std::string options = "trace --observe 'cat f'";

  SECTION("the sync after the rename is redundant") {
    cli.record("echo new > t; sync t; mv t f; sync f; sync .");
    const Report report = cli.expect(kProved, "mutate", options);
    CHECK(judgements(report) == Lines{"fsync t: true", "fsync f: false", "fsync .: true"});
    CHECK(report.json.at("removable").dump() == "[5]");
  }
  SECTION("two that stand in for each other cannot both go") {
    cli.record("echo new > t; sync t t; mv t f; sync .");
    const Report report = cli.expect(kProved, "mutate", options);
    CHECK(judgements(report) == Lines{"fsync t: false", "fsync t: false", "fsync .: true"});
    CHECK(report.json.at("removable").size() == 1);
  }
  SECTION("the syncs of a repeated site are dropped together") {
    cli.record("for i in 1 2 3; do echo $i > n$i; done; sync n1 n2 n3 .");
    const Report report =
        cli.expect(kProved, "mutate", "trace --check '[ $WALCRASH_EXITED = 0 ] || [ -s n2 ]'");
    CHECK_THAT(report.out, Has("7, 8, 9"));
    CHECK(judgements(report).at(0) == "fsync n1: true");
  }
  SECTION("a bounded trial shows no redundancy") {
    cli.record("for i in 1 2 3 4; do : > $i; done; sync f");
    const Report report = cli.expect(kBounded, "mutate", "trace --check ls --bound 1");
    CHECK(judgements(report) == Lines{"fsync f: unknown"});
  }
  SECTION("nothing is judged in a trace that is a violation as it is") {
    cli.record("echo new > t; sync t; mv t f");
    CHECK(judgements(cli.expect(kViolation, "mutate", options)) == Lines{"fsync t: unknown"});
  }
}

}  // namespace
}  // namespace walcrash::test
