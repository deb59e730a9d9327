// A known finding excuses only itself.
#include "cli/fixture.h"

namespace walcrash::test {
namespace {

// The options that accept every finding of the report.
std::string accepting(const Report& report) {
  std::string options;
  for (const report::Json& result : report.results()) {
    for (const report::Json& finding : result.at("violations")) {
      options += " --accept " + finding.at("fingerprint").get<std::string>();
    }
  }
  return options;
}

int status_of(const Cli& cli, const std::string& options, std::string_view script) {
  return cli.sh(fmt::format("walcrash run --dir d {} {}", options, workload(script))).status;
}

TEST_CASE("a known tear before the promise does not excuse a loss after it") {
  const Cli cli;
  const std::string check =
      "--sector 4096 --check 'if [ -e g ]; then grep -q new g; else [ $WALCRASH_EXITED = 0 ]; fi'";
  const std::string known = accepting(cli.run(kViolation, check, "echo new > g; sync g ."));
  cli.must("rm d/g");
  CHECK(status_of(cli, check + known, "echo new > g; sync g .") == kProved);
  cli.must("rm d/g");
  CHECK(status_of(cli, check + known, "echo new > g; sync .") == kViolation);
}

TEST_CASE("a known failure does not excuse one that shows only with it") {
  const Cli cli;
  cli.record(": > a; : > b");
  const std::string check =
      "trace --check '[ $WALCRASH_EXITED = 0 -o -e a ] && exit; [ -e b ] && echo a is gone || echo "
      "all is gone; exit 1'";
  const std::string first = accepting(cli.expect(kViolation, "check", check));
  const Report second = cli.expect(kViolation, "check", check + first);
  CHECK_THAT(second.out, Has("a is gone") && Has("all is gone"));
  CHECK(cli.sh("walcrash check " + check + accepting(second)).status == kProved);
}

TEST_CASE("a known loss of the last commit does not excuse the loss of more") {
  const Cli cli;
  const std::string known =
      accepting(cli.run(kViolation, "--observe 'cat f'",
                        "echo one 1<>f; sync f; echo 1; echo two 1<>f; echo 2; sync f"));
  cli.must("echo old > d/f");
  CHECK(status_of(cli, "--observe 'cat f'" + known,
                  "echo one 1<>f; echo 1; echo two 1<>f; echo 2; sync f") == kViolation);
}

TEST_CASE("a known finding under a fault does not excuse a plain crash, but the reverse holds") {
  const Cli cli;
  const std::string check = "--check '[ ! -s $WALCRASH_MARKS ] || grep -qx new f'";
  const std::string fault = " --fail fsync:.:EIO";
  const auto status = [&](const std::string& options, std::string_view last_sync) {
    cli.must("echo old > d/f");
    const std::string script =
        fmt::format("echo new > t; sync t; mv t f; {}; echo saved", last_sync);
    return Report{cli.sh(fmt::format("walcrash run --dir d --json r.json {} {}", check + options,
                                     workload(script))),
                  report::Json::parse(cli.read("r.json"))};
  };
  const std::string under_fault = accepting(status(fault, "sync ."));
  CHECK(status(fault + under_fault, "sync .").status == kProved);
  const Report plain = status(under_fault, "true");
  CHECK(plain.status == kViolation);
  CHECK(status(fault + accepting(plain), "sync .").status == kProved);
}

TEST_CASE("a known finding that loses nothing may hide others, so the verdict is bounded") {
  const Cli cli;
  cli.record("rm f; sync .; echo new > t; sync t; mv t f; sync .");
  const std::string check = "trace --keep-going --check 'test -s f'";
  const Outcome outcome =
      cli.sh("walcrash check " + check + accepting(cli.expect(kViolation, "check", check)));
  CHECK(outcome.status == kBounded);
  CHECK_THAT(outcome.out, Has("A known finding loses nothing"));
}

}  // namespace
}  // namespace walcrash::test
