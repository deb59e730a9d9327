// Faults besides the loss of power.
#include <algorithm>

#include "cli/fixture.h"

namespace walcrash::test {
namespace {

// After a mark, f must be "new".
constexpr std::string_view kCheck = R"(--check '[ ! -s "$WALCRASH_MARKS" ] || grep -qx new f' )";

std::string checked(std::string_view options) {
  return fmt::format("{}{}", kCheck, options);
}

TEST_CASE("a failed fsync cannot be retried") {
  const std::string fault = checked("--fail fsync:f:EIO");
  Cli().run(kViolation, fault, "echo new > f; sync f || sync f; echo saved");
  Cli().run(kProved, fault, "echo new > f; sync f || exit 1; echo saved");
  Cli().run(kProved, fault, "until echo new > f && sync f; do :; done; echo saved");
}

TEST_CASE("a short count must not be ignored") {
  const std::string fault = checked("--short write:f:2");
  const auto writer = [](std::string_view body) {
    return fmt::format(R"(perl -e 'open F, ">f"; $_ = "new\n"; {}' && sync f && echo saved)", body);
  };
  Cli().run(kViolation, fault, writer("syswrite F, $_"));
  Cli().run(kProved, fault, writer("substr($_, 0, syswrite(F, $_)) = q() while length"));
}

TEST_CASE("a full disk stops new blocks, but not overwrites") {
  Cli().run(kViolation, checked("--disk-full 0"),
            "echo new > t; sync t; mv t f; sync .; echo saved");
  Cli().run(kProved, checked("--disk-full 0"),
            "echo new > t && sync t && mv t f && sync . && echo saved");

  const Cli cli;
  cli.run(kProved, checked("--disk-full 4096"),
          "head -c 10000 /dev/zero > big; echo new 1<> f && sync f && echo saved");
  CHECK(cli.must("cat d/f; wc -c < d/big") == "new\n4096\n");
}

TEST_CASE("what a killed process left unsynced is still in flight") {
  const std::string fault = checked("--kill fsync:f");
  const auto restarted = [](std::string_view if_done) {
    return fmt::format(R"(save() {{ if grep -q new f; then {}; else echo new > f; sync f; fi; }}
                          save || save; echo saved)",
                       if_done);
  };
  Cli().run(kViolation, fault, restarted("true"));
  Cli().run(kProved, fault, restarted("sync f"));
}

TEST_CASE("a fault that never fires is an error") {
  const std::string option = GENERATE("--fail fsync:none:EIO", "--short write:t:100",
                                      "--kill rename:f:9", "--disk-full 1000000");
  CHECK_THAT(Cli().run(kError, checked(option), kSafeReplace).err, Has("never fired"));
}

TEST_CASE("a recovery that drops its journal too early fails only with a second crash") {
  const auto recover = [](int status, std::string_view sync, std::string_view crashes) {
    const std::string recovery = fmt::format(
        R"(if [ -e journal ]; then cat journal 1<> f; {} rm journal; fi
           [ ! -s "$WALCRASH_MARKS" ] || grep -q new f)",
        sync);
    return Cli().run(status, fmt::format("--check {} --crashes {}", shell_quote(recovery), crashes),
                     "echo new > t; sync t; mv t journal; sync .; echo saved");
  };
  recover(kProved, "", "1");
  recover(kProved, "sync f;", "2");
  CHECK_FALSE(recover(kViolation, "", "2").finding().at("replay").get<std::string>().empty());
}

std::size_t count_verdicts(const Report& report, std::string_view verdict) {
  return static_cast<std::size_t>(std::ranges::count_if(
      report.results(), [&](const auto& each) { return each.at("verdict") == verdict; }));
}

TEST_CASE("the option --faults each finds the one error that a program ignores") {
  const std::string options = checked("--faults each");
  const Report careful =
      Cli().run(kProved, options, "echo new > t && sync t && mv t f && sync . && echo saved");
  CHECK(careful.results().size() >= 7);

  const Cli cli;
  const Report careless =
      cli.run(kViolation, options, "echo new > t || exit; sync t; mv t f && sync . && echo saved");
  CHECK(count_verdicts(careless, "violation") == 2);
  CHECK_THAT(careless.out,
             Has("violation: --fail fsync:t:EIO") && Has("violation: --kill fsync:t"));
  cli.must(careless.finding().at("replay").get<std::string>());
  CHECK(cli.must("cat crash-*/f") != "new\n");
}

TEST_CASE("a fault that does not fire on the next run is not proved") {
  const Report report = Cli().run(kBounded, "--check 'ls -R' --faults each",
                                  "echo new > f; [ -e ../once ] || sync f; : > ../once");
  CHECK(count_verdicts(report, "bounded") == 2);  // the error and the kill
  CHECK_THAT(report.out, Has("never fired"));
}

TEST_CASE("the option --faults each adds to the faults that are given") {
  const Report report = Cli().run(kProved, checked("--faults each --fail fsync:f:EIO"),
                                  "echo new > f && sync f && echo saved");
  REQUIRE(report.results().size() > 2);
  CHECK(report.results()[0].at("scope").at("faults") ==
        report::Json::array({"--fail fsync:f:EIO"}));
  for (std::size_t i = 1; i < report.results().size(); ++i) {
    const report::Json& run = report.results()[i];
    CHECK(run.at("scope").at("faults") ==
          report::Json::array({"--fail fsync:f:EIO", run.at("name")}));
  }
}

}  // namespace
}  // namespace walcrash::test
