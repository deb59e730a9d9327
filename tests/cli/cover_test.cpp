// --cover: a run that is only covered is never called proved, by any verb or in any format.
#include "cli/fixture.h"

namespace walcrash::test {
namespace {

constexpr std::string_view kLostRename = "echo new > t; sync t; mv t f";

std::string suite_of(std::string_view script, std::string_view keys = "") {
  return fmt::format(
      "[[scenario]]\nname = 'a'\nsetup = 'echo old > f'\nworkload = '{}'\nobserve = 'cat f'\n{}\n",
      script, keys);
}

// Returns what the command printed.
std::string never_proved(const Cli& cli, const std::string& command, int status = 0) {
  const Outcome outcome =
      cli.sh(fmt::format("walcrash {} --json o.json --junit o.xml --html o.html", command));
  INFO(command << "\n" << outcome.out << outcome.err);
  REQUIRE(outcome.status == status);
  cli.write("o.txt", outcome.out + outcome.err);
  CHECK(cli.sh("grep -iE 'prove|proof|redundant' o.txt o.json o.xml o.html").out.empty());
  if (status == 0) CHECK_THAT(cli.read("o.xml"), Has(R"(failures="0")"));
  return outcome.out;
}

TEST_CASE("no verb calls a covered run proved") {
  const Cli cli;
  cli.record(fmt::format("{}; sync f", kSafeReplace));
  cli.write("s.toml", suite_of(kSafeReplace));
  for (const std::string command :
       {"check trace --observe 'cat f' --model linux --model xfs", "mutate trace --observe 'cat f'",
        "suite s.toml", "vet s.toml --baseline . --patched d",
        "vet s.toml --baseline . --patched d --markdown", "verify --set concurrent=off"}) {
    CHECK_THAT(never_proved(cli, command + " --cover edges"),
               Has("covered") && Has("pulling the plug"));
    CHECK(cli.must("jq -c '[.verdict, .results[].scope.covered] | unique' o.json") ==
          "[\"covered\",\"edges\"]\n");
  }
}

TEST_CASE("added runs are covered too") {
  const Cli cli;
  const Outcome report{
      cli.sh("walcrash run --dir d --check 'grep -qx -e old -e new f' --cover plug --faults each "
             "--json r.json " +
             workload("echo new > t && sync t && mv t f && sync ."))};
  CHECK(report.status == 0);
  CHECK(cli.must("jq -c '[(.results | length > 3), ([.results[] | .verdict, .scope.cover, "
                 ".scope.covered] | unique)]' r.json") == "[true,[\"covered\",\"plug\"]]\n");
}

TEST_CASE("a covered run with a known finding is not called proved") {
  const Cli cli;
  cli.record(kLostRename);
  const std::string id = cli.expect(kViolation, "check", "trace --observe 'cat f'")
                             .finding()
                             .at("fingerprint")
                             .get<std::string>();
  CHECK_THAT(never_proved(cli, "check trace --observe 'cat f' --cover edges --accept " + id),
             Has("known findings are excepted") && !Has("every crash state passes"));
  cli.write("s.toml",
            suite_of(kLostRename,
                     fmt::format("cover = 'edges'\naccept = [{{fingerprint = '{}', reason = 'x'}}]",
                                 id)));
  CHECK_THAT(never_proved(cli, "suite s.toml"), Has("1 known finding, otherwise covered"));
  never_proved(cli, "vet s.toml --baseline . --patched d");
  CHECK(cli.must("jq -r .verdict o.json") == "covered\n");
}

TEST_CASE("covered shards merge into covered") {
  const Cli cli;
  cli.record(kSafeReplace);
  cli.write("s.toml", suite_of(kSafeReplace));
  for (const std::string command :
       {"check trace --observe 'cat f'", "suite s.toml", "verify --set concurrent=off"}) {
    for (const char shard : {'1', '2'}) {
      never_proved(cli, fmt::format("{} --cover plug --shard {}/2", command, shard), kBounded);
      cli.must(fmt::format("mv o.json {}.json", shard));
    }
    never_proved(cli, "merge 1.json 2.json");
    CHECK(cli.must("jq -c '[.verdict, .results[].scope.covered]' o.json") ==
          "[\"covered\",\"plug\"]\n");
  }
}

TEST_CASE("the matrix at a lower rung expects covered", "[slow]") {
  CHECK_THAT(
      never_proved(Cli(), "verify --matrix --model linux --cover edges --shard 1/40", kBounded),
      Has("are as expected"));
}

TEST_CASE("a proof meets the expectation of covered, but not the reverse") {
  const auto [keys, status] = GENERATE(table<std::string, int>({
      {"cover = 'plug'", 0},
      {"cover = 'plug'\nexpect = 'covered'", 0},
      {"cover = 'plug'\nexpect = 'bounded'", 0},
      {"expect = 'covered'", 0},
      {"cover = 'edges'\nexpect = 'proved'", kBounded},
      {"cover = 'edges'\nexpect = 'violation'", kBounded},
      {"cover = 'none'", kError},
  }));
  const Cli cli;
  cli.write("s.toml", suite_of(kSafeReplace, keys));
  CHECK(cli.sh("walcrash suite s.toml").status == status);
}

TEST_CASE("a bounded command names the rung with which it would have passed") {
  const Cli cli;
  const std::string script = "for n in 1 2 3 4 5 6; do : > $n; done";
  cli.record(script);
  const std::string check = "trace --check ls --bound 1";
  CHECK_THAT(cli.expect(kBounded, "check", check).out,
             Has("rung     edges: pulling") && Has("With --cover edges, this would have exited 0"));
  CHECK(cli.sh("walcrash check " + check + " --cover edges").status == 0);
  CHECK_THAT(cli.expect(kBounded, "check", check + " --time-limit 0.000001").out,
             Has("rung     none") && !Has("--cover"));

  const std::string suite =
      fmt::format("[[scenario]]\nname = 'a'\nworkload = '{}'\ncheck = 'ls'\nbound = 1\n", script);
  cli.write("s.toml", suite);
  CHECK_THAT(cli.expect(kBounded, "suite", "s.toml").out, Has("With --cover edges"));
  cli.write("s.toml", suite + "expect = 'proved'");
  CHECK_THAT(cli.expect(kBounded, "suite", "s.toml").out, !Has("With --cover"));
}

}  // namespace
}  // namespace walcrash::test
