// What a job needs that nobody watches.
#include <fmt/format.h>

#include "support/catch.h"
#include "support/sandbox.h"

namespace walcrash::test {
namespace {

constexpr std::string_view kReplacing = R"([defaults]
setup = "echo old > f"
observe = "cat f"
workload = "echo new > t && sync t && mv t f && $LAST"
env = { LAST = "true" }
)";

Outcome night(const Sandbox& box, std::string_view scenarios, std::string_view options = "") {
  box.write("s.toml", fmt::format("{}{}", kReplacing, scenarios));
  return box.sh(fmt::format("walcrash suite s.toml --json out.json {}", options));
}

TEST_CASE("a hung setup or workload is an error, and the suite goes on") {
  const std::string key = GENERATE("setup", "workload");
  const Sandbox box;
  const Outcome outcome =
      night(box, "[[scenario]]\nname = 'hangs'\ntime_limit = 1\n" + key +
                     " = 'sleep 1000'\n[[scenario]]\nname = 'next'\nenv.LAST = 'sync .'\n");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.out, Has("ERROR hangs") && Has("time limit") && Has("next: proved"));
}

TEST_CASE("a matrix varies variables and keys, and the command line outranks the file") {
  const Sandbox box;
  const std::string matrix =
      "[[scenario]]\nname = 'r'\nmatrix = { LAST = ['sync .', 'true'], sector = [512, 4096] }\n";
  CHECK(night(box, matrix).status == 1);
  CHECK(box.must(R"jq(jq -r '.results[] | "\(.name) \(.verdict) \(.scope.sector)"' out.json)jq") ==
        "r [LAST=sync . sector=512] proved 512\nr [LAST=sync . sector=4096] proved 4096\n"
        "r [LAST=true sector=512] violation 512\nr [LAST=true sector=4096] violation 4096\n");
  CHECK(night(box, matrix,
              "--only 'r [LAST=sync . sector=512]' --sector 1024 --cover edges --faults each")
            .status == 0);
  CHECK(
      box.must("jq -c '[.results[].scope | [.sector, .cover]] | [length > 5, unique]' out.json") ==
      "[true,[[1024,\"edges\"]]]\n");
  CHECK_THAT(night(box, "[[scenario]]\nname = 'r'\nmatrix.LAST = []\n").err,
             Has("'LAST' has no values"));
  CHECK_THAT(night(box, "[[scenario]]\nname = 'r'\nenv.'a b' = 1\n").err,
             Has("cannot be a variable's name"));
}

TEST_CASE("an expected violation that names its finding is met by no other") {
  const Sandbox box;
  const std::string start = "[[scenario]]\nname = 'r'\nexpect = 'violation'\n";
  REQUIRE(night(box, start).status == 0);
  const std::string named =
      start +
      box.must(
          R"jq(jq -r '"finding = \(.results[0].violations[0].fingerprint | @json)"' out.json)jq");
  CHECK(night(box, named).status == 0);
  CHECK(night(box, named + "workload = 'echo new > t; mv t f; sync .'\n").status == 1);
  CHECK(night(box, named + "workload = 'echo new > t; mv t f'\n").status == 1);
}

TEST_CASE("what --keep holds replays from its folder, wherever that is moved") {
  const Sandbox box;
  REQUIRE(night(box, "[[scenario]]\nname = 'r'\n", "--keep kept").status == 1);
  box.must(R"sh(rm -rf "$XDG_CACHE_HOME" && mv kept moved && cd moved &&
                sh -c "$(jq -r '.results[0].violations[0].replay' ../out.json)")sh");
  CHECK(box.must("cat moved/crash-*/f") == "old\n");
}

TEST_CASE("a dead shard is an error, and the others' findings are still written") {
  const Sandbox box;
  night(box, "[[scenario]]\nname = 'a'\n[[scenario]]\nname = 'b'\n", "--shard 1/2");
  const std::string dead = GENERATE("", "missing.json", "empty.json");
  CHECK(
      box.sh(": > empty.json; walcrash merge out.json " + dead + " --json all.json --junit all.xml")
          .status == 2);
  CHECK(box.must("jq -c '[.verdict, [.scenarios[].verdict]]' all.json") ==
        "[\"error\",[\"violation\",\"error\"]]\n");
  CHECK_THAT(box.read("all.xml"), Has("<failure") && Has("shard 2/2 is missing"));
}

TEST_CASE("a review times both builds, and leaves out calls that differ by chance") {
  const Sandbox box;
  box.must("echo 'sleep 0.2' > slow.sh; : > quick.sh; mkdir disk");
  box.write("s.toml", std::string(kReplacing) + R"([[scenario]]
name = 'r'
workload = """sh "$WALCRASH_BUILD"; echo >> "$WALCRASH_SUITE_DIR/turns"
  for i in $(seq $(wc -l < "$WALCRASH_SUITE_DIR/turns")); do echo >> noise; done
  echo new > t && sync t && mv t f && sync ."""
)");
  box.must(
      "walcrash vet s.toml --baseline slow.sh --patched quick.sh --time disk --rounds 4 --json "
      "out.json");
  CHECK(box.must("jq -c '.scenarios[0] | [.counts, .sequence, (.times.patched.seconds | length), "
                 ".times.baseline.median >= 0.2]' out.json") == "[[],[],4,true]\n");
  CHECK(box.must("ls -A disk").empty());
}

}  // namespace
}  // namespace walcrash::test
