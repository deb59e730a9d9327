// `walcrash suite`, on real programs.
#include <fmt/format.h>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/report/json.h"

namespace walcrash::test {
namespace {

using report::Json;

constexpr std::string_view kSafe = "echo new > t && sync t && mv t f && sync .";
constexpr std::string_view kUnsafe = "echo new > t && sync t && mv t f";

std::string replacing(std::string_view name, std::string_view workload,
                      std::string_view keys = "") {
  return fmt::format(
      "[[scenario]]\nname = '{}'\nsetup = 'echo old > f'\nworkload = '{}'\nobserve = 'cat f'\n{}\n",
      name, workload, keys);
}

Outcome run_suite(const Sandbox& box, const std::string& suite, std::string_view options = "") {
  box.write("s.toml", suite);
  return box.sh(fmt::format("walcrash suite s.toml --json out.json {}", options));
}

Json output(const Sandbox& box) {
  return Json::parse(box.read("out.json"));
}

TEST_CASE("the exit code says whether each scenario was as expected") {
  const std::string bounded = "for n in 1 2 3 4; do echo $n > $n; done";
  const auto [suite, status] = GENERATE_COPY(table<std::string, int>({
      {replacing("a", kSafe, "models = ['linux', 'ext4']"), 0},
      {replacing("a", kUnsafe), 1},
      {replacing("a", kUnsafe, "expect = 'violation'"), 0},
      {replacing("a", kSafe, "expect = 'violation'"), 1},
      {replacing("a", kSafe, "expect = 'bounded'"), 0},
      {replacing("a", kUnsafe, "expect = 'bounded'"), 1},
      {replacing("a", bounded, "bound = 0\nno_prune = true"), 3},
      {replacing("a", bounded, "bound = 0\nno_prune = true\nexpect = 'bounded'"), 0},
      {replacing("a", bounded, "bound = 0\nno_prune = true\nexpect = 'violation'"), 3},
      {replacing("a", bounded, "bound = 0\nno_prune = true") + replacing("b", kUnsafe), 1},
  }));
  const Sandbox box;
  const Outcome outcome = run_suite(box, suite);
  INFO(suite << outcome.out << outcome.err);
  CHECK(outcome.status == status);
  CHECK(box.must("ls -A \"$TMPDIR\"").empty());
}

TEST_CASE("a scenario that cannot run is an error, and the others still run") {
  const Sandbox box;
  const Outcome outcome = run_suite(box,
                                    "[[scenario]]\nname = 'a<b'\nsetup = 'echo why >&2; exit 7'\n"
                                    "workload = 'touch f'\ncheck = 'true'\n" +
                                        replacing("good", kSafe) + replacing("bad", kUnsafe),
                                    "--junit out.xml");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Has("a<b: the setup exited with status 7") && Has("why"));
  CHECK_THAT(outcome.out, Has("good: proved") && Has("bad: violation, but proved was expected"));
  CHECK(output(box).at("verdict").get<std::string>() == "error");
  CHECK_THAT(box.read("out.xml"), Has("name=\"a&lt;b\"") && Has("<error") && Has("<failure"));
}

TEST_CASE("the limits of a scenario are shown even if it is as expected") {
  const Sandbox box;
  const Outcome outcome =
      run_suite(box, replacing("slow", kSafe, "time_limit = 0.000001\nexpect = 'bounded'"));
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Has("\nslow\n  rung     none") && Has("\n  limit    "));
}

TEST_CASE("the option --only picks scenarios, and refuses a name that is none") {
  const Sandbox box;
  const std::string suite = replacing("good", kSafe) + replacing("bad", kUnsafe);
  CHECK(run_suite(box, suite, "--only good").status == 0);
  CHECK(output(box).at("results").size() == 1);
  const Outcome typo = run_suite(box, suite, "--only god");
  CHECK(typo.status == 2);
  CHECK_THAT(typo.err, Has("did you mean 'good'"));
}

TEST_CASE("an accepted finding does not fail the suite, and does not hide another") {
  const Sandbox box;
  REQUIRE(run_suite(box, replacing("a", kUnsafe)).status == 1);
  const Json finding = output(box).at("results").at(0).at("violations").at(0);
  CHECK(box.must(finding.at("replay").get<std::string>() + " >/dev/null && cat crash-*/f") ==
        "old\n");

  const std::string accept = fmt::format("accept = [{{ fingerprint = '{}', reason = 'a cache' }}]",
                                         finding.at("fingerprint").get<std::string>());
  const Outcome known = run_suite(box, replacing("a", kUnsafe, accept));
  CHECK(known.status == 0);
  CHECK_THAT(known.out, Has("1 known finding, otherwise proved"));
  CHECK_THAT(box.read("out.json"), Has("a cache"));

  const std::string worse = std::string(kUnsafe) + " && echo one && echo newer > f && sync .";
  CHECK(run_suite(box, replacing("a", worse, accept)).status == 1);
}

TEST_CASE("a scenario has a fresh directory, its suite's folder, and leaves no process") {
  const Sandbox box;
  box.must("mkdir 'my suite' && echo 'echo new > data/f && sync data/f data' > 'my suite/w.sh'");
  box.write("my suite/s.toml", fmt::format(R"toml([[scenario]]
    name = "a"
    setup = 'test -z "$(ls -A)" && mkdir data && echo f > items; sleep 999 & echo $! > {}'
    dir = "data"
    each = "items"
    workload = 'sh "$WALCRASH_SUITE_DIR/w.sh"'
    check = 'test -d "$WALCRASH_SUITE_DIR" && {{ [ $WALCRASH_EXITED = 0 ] || grep new $WALCRASH_ITEM; }}')toml",
                                           box.path("pid")));
  const Outcome outcome = box.sh("walcrash suite 'my suite/s.toml'");
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK(box.sh("grep -q '(sleep) [^Z]' /proc/$(cat pid)/stat").status != 0);
}

TEST_CASE("the example suites are as they expect", "[slow]") {
  const std::string name = GENERATE("sqlite", "redis");
  const Outcome outcome =
      Sandbox().sh("walcrash suite \"$SOURCE\"/corpora/suites/" + name + ".toml");
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
}

}  // namespace
}  // namespace walcrash::test
