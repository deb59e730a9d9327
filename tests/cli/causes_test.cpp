// A finding names the cause, and a repair only where one helps.
#include <iostream>

#include "cli/fixture.h"

namespace walcrash::test {
namespace {

constexpr std::string_view kNewIfSaved =
    R"(--check '[ ! -s "$WALCRASH_MARKS" ] || grep -qx new f')";

TEST_CASE("a bad state that the workload passes through is blamed on its call, not on a sync") {
  const auto [check, script, call, advice] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"test -f f", "rm f; echo x > log; sync log; echo new > f", "unlink f",
           "rename the new one over it"},
          {"! test -e index || test -e data", "mv f index; sync .; echo x > data; sync data .",
           "rename f to index", "Publish a name last"},
          {"! test -e copy || cmp f copy", "cat f > copy; sync copy .", "create copy",
           "temporary name"},
      }));
  const Report report = Cli().run(kViolation, "--check " + shell_quote(check), script);
  CHECK(report.finding().at("bad_call").at("text") == call);
  CHECK(report.finding().at("repair").is_null());
  CHECK_THAT(report.finding().at("hints").dump(), Has(advice));
}

TEST_CASE("a sync that failed, or was killed, gets no second one as its repair") {
  const auto [fault, advice] = GENERATE(table<std::string, std::string>(
      {{"--fail fsync:f:EIO", "cannot be retried"}, {"--kill fsync:f", "must notice"}}));
  const Report report = Cli().run(kViolation, fmt::format("{} {}", kNewIfSaved, fault),
                                  "echo new > f; sync f; echo saved");
  CHECK(report.finding().at("repair").is_null());
  CHECK_THAT(report.finding().at("hints").dump(), Has(advice));
}

TEST_CASE("Go and Rust programs get their own function and line", "[slow]") {
  const auto [compile, file, text, source] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"rustc -g -o mine", "mine.rs",
           "fn save() {\n std::fs::write(\"f\", \"new\\n\").unwrap();\n}\nfn main() { save(); "
           "println!(\"saved\"); }\n",
           "save at mine.rs:2"},
          {"env GOCACHE=$PWD/cache go build -o mine", "mine.go",
           "package main\nimport \"os\"\nfunc save() {\n os.WriteFile(\"f\", []byte(\"new\\n\"), "
           "0644)\n}\n"
           "func main() { save(); os.Stdout.WriteString(\"saved\\n\") }\n",
           "main.save at mine.go:4"},
      }));
  const Cli cli;
  cli.write(file, text);
  if (cli.sh(fmt::format("{} {}", compile, file)).status != 0) {
    std::cout << "SKIPPED: no compiler for " << file << "\n";
    return;
  }
  const Report report = cli.run(kViolation, kNewIfSaved, "../mine");
  CHECK_THAT(report.finding().at("lost").at(0).at("call").at("source").get<std::string>(),
             Has(source));
}

TEST_CASE("the sweep of faults kills at each site, and fills the disk at each allocation") {
  const Report report =
      Cli().run(kProved, fmt::format("{} --faults each", kNewIfSaved),
                "set -e; echo new > t; echo x > u; sync t; mv t f; sync .; echo saved");
  CHECK_THAT(report.out,
             Has("--kill rename:") && Has("--disk-full 0 ") && Has("--disk-full 4096 "));
}

}  // namespace
}  // namespace walcrash::test
