// What decides a verdict besides the workload's writes: its input, its later calls, its files'
// times.
#include "fixture.h"

namespace walcrash::test {
namespace {

const std::string kSaved = R"(--check '[ ! -s "$WALCRASH_MARKS" ] || grep -qx new f')";

}  // namespace

TEST_CASE("redirected input reaches the workload, in each added run too") {
  const std::string from = GENERATE("<input", "cat input |", "{ cat input; yes; } |");
  const std::string runs = GENERATE("", "--faults each");
  const Cli cli;
  cli.must("seq 30000 >input");
  cli.must(
      fmt::format("{} walcrash record --dir d -o t {} -- sh -c 'head -n 30000 | cksum >>seen; sync "
                  "d/f; rm d/f'",
                  from, runs));
  CHECK(cli.must("sort -u seen") == cli.must("cksum <input"));
  CHECK(cli.must("wc -l <seen") == (runs.empty() ? "1\n" : "5\n"));
}

TEST_CASE("input that never comes does not hold a run up") {
  Cli().must("mkfifo never; walcrash record --dir d -o t --faults each -- rm d/f 0<>never");
}

TEST_CASE("the option --faults each reaches a later call at a site") {
  const Report report =
      Cli().run(kViolation, kSaved + " --faults each",
                "echo mid 1<>f && sync f && echo new 1<>f || exit; sync f; echo saved");
  CHECK_THAT(report.out, Has("violation: --fail fsync:f:EIO:2"));
}

TEST_CASE("calls that --faults each leaves out make the verdict bounded", "[.full]") {
  const Cli cli;
  const Outcome outcome = cli.sh(
      "walcrash record --dir d -o t --faults each -- perl -e 'chmod 0600, q(d/f) for 1..253'");
  CHECK_THAT(outcome.err, Has("leaves out 2 calls"));
  cli.expect(kBounded, "check", "t --check 'cat f'");
}

TEST_CASE("marks that come in a batch after the work make the verdict bounded") {
  const std::string work = "echo new 1<>f; sync f; ";
  Cli().run(kProved, kSaved, work + "echo a; echo b");
  Cli().run(kBounded, kSaved, work + R"(printf "a\nb\n")");
}

}  // namespace walcrash::test
