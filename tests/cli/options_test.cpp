// An option on the command line is used, or else there is a word about it.
#include "cli/fixture.h"

namespace walcrash::test {
namespace {

TEST_CASE("an option that would go unused is refused") {
  const auto [command, message] = GENERATE(table<std::string, std::string>({
      {"verify --matrix -o trace", "takes no --output"},
      {"verify --matrix --keep-going", "takes no --keep-going"},
      {"verify --matrix --set concurrent=on", "takes no --set"},
      {"verify --schedule 1 --preemptions 1", "takes no --preemptions"},
      {"conform --fs ext4 --recorded seen --runs 3", "takes no --runs"},
      {"conform --fs ext4 --no-litmus replace-no-sync", "takes no CASE"},
      {"postgres --mutate '*' --races", "takes no --races"},
      {"postgres --bin ''", "--bin: its value is empty"},
  }));
  const Outcome outcome = Sandbox().sh("walcrash " + command);
  CHECK(outcome.status == kError);
  CHECK_THAT(outcome.err, Has(message));
}

TEST_CASE("a value that a later one replaces is told of") {
  const Cli cli;
  cli.record(kSafeReplace);
  CHECK_THAT(cli.expect(kProved, "check", "trace --check 'cat f' --sector 512 --sector 4096").err,
             Has("--sector takes one value, so only the last counts: 4096"));
  CHECK(cli.expect(kProved, "check", "trace --check 'cat f' --check 'cat ./f' --jobs 1 --jobs 1")
            .err.empty());
}

TEST_CASE("an accepted fingerprint that no finding has is told of") {
  CHECK_THAT(Cli().run(kProved, "--observe 'cat f' --accept 0123", kSafeReplace).out,
             Has("No finding had the accepted fingerprint 0123."));
}

TEST_CASE("the command line counts for more than a suite's keys") {
  const Cli cli;
  cli.write("s.toml", R"([defaults]
      models = ["ext4"]
      [[scenario]]
      name = "a"
      setup = "echo old > f"
      workload = "echo new > t; sync t; mv t f; sync f"
      observe = "cat f"
      time_limit = 0.000001)");
  cli.expect(kBounded, "suite", "s.toml");
  cli.expect(kProved, "suite", "s.toml --time-limit 600");
  const Report report =
      cli.expect(kViolation, "suite", "s.toml --time-limit 600 --model xfs --model linux");
  REQUIRE(report.results().size() == 2);
  CHECK(report.results()[0].at("model") == "xfs");
}

TEST_CASE("a list of items is read as editors save it") {
  const std::string items =
      GENERATE("f\ng \n", " f\t\r\n\r\n  \r\ng\xc2\xa0", "f\rg\r", "f\n\xef\xbb\xbfg\n");
  const Cli cli;
  cli.must("echo old > d/g");
  cli.write("items", items);
  const Report report =
      cli.run(kViolation, R"(--each items --observe 'cat "$WALCRASH_ITEM" 2>/dev/null; true')",
              "printf new 1<> f; sync f; printf new 1<> g");
  CHECK_THAT(report.lost(), Has("write g"));
}

}  // namespace
}  // namespace walcrash::test
