// The files that walcrash writes: which it may replace, and who can read them.
#include "cli/fixture.h"

namespace walcrash::test {
namespace {

constexpr std::string_view kUnsynced = "echo new > f; echo saved";

std::string state_of(const Report& report) {
  return shell_quote(report.finding().at("state").get<std::string>());
}

TEST_CASE("added runs pass over a name that holds anything but an earlier added run") {
  const Cli cli;
  cli.must("echo mine > t.1; ln -s elsewhere t.2; walcrash record --dir d -o t.3 " +
           workload("echo 3 > f"));
  const std::string sums = cli.must("cksum t.1 t.3");
  const std::string record =
      "walcrash record --dir d -o t --faults each " + workload("echo new 1<> f");
  CHECK_THAT(cli.sh(record).err, Has("in t.4, with --"));
  const std::string names = cli.must("ls");
  cli.must(record);
  CHECK(cli.must("ls") == names);
  CHECK(cli.must("cksum t.1 t.3") == sums);
  CHECK_FALSE(cli.exists("elsewhere"));
  cli.must("mkfifo pipe");
  CHECK_THAT(
      cli.sh("cat pipe > /dev/null & exec 3> pipe; walcrash record --dir d -o pipe --faults each " +
             workload("echo new 1<> f"))
          .err,
      Has("is not a file"));
}

TEST_CASE("replay overwrites only the marks of its own trace") {
  const Cli cli;
  cli.record(kUnsynced);
  const std::string replay = "walcrash replay trace --state " +
                             state_of(cli.expect(kViolation, "check", "trace --observe 'cat f'"));
  cli.must(replay + " again && rm -r again && " + replay + " again");
  cli.must("echo mine > exam.marks");
  const Outcome refused = cli.sh(replay + " exam");
  CHECK(refused.status == kError);
  CHECK_THAT(refused.err, Has("would overwrite"));
  CHECK(cli.read("exam.marks") == "mine\n");
  CHECK_FALSE(cli.exists("exam"));
}

TEST_CASE("the trace cache evicts only what it wrote") {
  const Cli cli;
  cli.must(R"(mkdir -p "$XDG_CACHE_HOME/walcrash"; cd "$XDG_CACHE_HOME/walcrash"
              touch -d 2001-01-01 mine.trace; for n in $(seq 10 29); do touch -d 2002-01-01 0123456789$n.trace; done)");
  cli.run(kViolation, "--observe 'cat f'", kUnsynced);
  CHECK(cli.must(R"(cd "$XDG_CACHE_HOME/walcrash"; ls mine.trace; ls | wc -l)") ==
        "mine.trace\n11\n");
}

TEST_CASE("traces and replayed states are for their owner, and a replaced file keeps its mode") {
  const Cli cli;
  cli.must(
      "chmod 755 d; install -m 640 /dev/null r.json; install -m 600 /dev/null r.xml; mkdir -m 777 "
      "there");
  cli.sh(
      "umask 022; walcrash run --dir d --observe 'cat f' --faults each -o t --json r.json --junit "
      "r.xml --html r.html " +
      workload(kUnsynced));
  cli.must(R"sh(umask 022; state=$(jq -r '.results[0].violations[0].state' r.json)
              walcrash replay t --state "$state" new && walcrash replay t --state "$state" there)sh");
  CHECK(cli.must("stat -c %a t t.1 new new.marks there r.json r.xml r.html | xargs") ==
        "600 600 700 600 700 640 600 644\n");
}

TEST_CASE("a command that fails leaves no earlier shard's report, and spares any other file") {
  const Cli cli;
  cli.record(kSafeReplace);
  const std::string shard = "walcrash check trace --check 'cat f' --shard 1/1 --json s.json";
  for (const std::string mistake : {"--check false", "--model ext5", "--modle ext4", "--jobs"}) {
    INFO(mistake);
    REQUIRE(cli.sh(shard).status == kBounded);
    CHECK(cli.sh(shard + " " + mistake).status == kError);
    CHECK(cli.sh("walcrash merge s.json").status == kError);
  }
  cli.sh(shard + "; chmod 640 s.json; " + shard);
  CHECK(cli.must("stat -c %a s.json") == "640\n");

  cli.must("walcrash merge s.json --json whole.json; echo '{\"results\": []}' > mine.json");
  const std::string sums = cli.must("cksum s.json whole.json mine.json");
  for (const std::string command :
       {"check trace --check false --shard 1/1 --json whole.json",
        "check trace --check false --shard 1/1 --json mine.json",
        "check s.json --check true --json s.json", "merge --json s.json none.json",
        "merge s.json --json s.json"}) {
    CHECK(cli.sh("walcrash " + command).status == kError);
  }
  CHECK(cli.must("cksum s.json whole.json mine.json") == sums);
}

}  // namespace
}  // namespace walcrash::test
