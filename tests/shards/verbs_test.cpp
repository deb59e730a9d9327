// --shard and `walcrash merge`, through the real program.
#include <fmt/format.h>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/base/text.h"
#include "walcrash/report/json.h"

namespace walcrash::test {
namespace {

using result::Result;
using result::Verdict;

class Shards : public Sandbox {
 public:
  // Records a script that runs in d into the file `trace`.
  void record(std::string_view script) const {
    must("mkdir -p d && walcrash record --dir d -o trace -- sh -c " +
         shell_quote(fmt::format("cd d; {}", script)));
  }

  // Writes 1.json to N.json, and requires that no shard says proved.
  void split(std::string_view command, int count) const {
    for (int index = 1; index <= count; ++index) {
      const Outcome shard =
          sh(fmt::format("walcrash {0} --shard {1}/{2} --json {1}.json", command, index, count));
      INFO(shard.out << shard.err);
      REQUIRE((shard.status == 1 || shard.status == 3));
      must(fmt::format(
          R"(jq -e '[.verdict, .results[].verdict, .scenarios[]?.verdict] | index("proved") == null' {}.json)",
          index));
    }
  }

  // Requires that the merge exits and reports as one run does, and returns that exit code.
  int same_as_one_run(std::string_view command) const {
    const Outcome one = sh(fmt::format("walcrash {} --json one.json", command));
    const Outcome all = sh("walcrash merge $(ls -r [0-9].json) --json all.json");
    INFO(one.out << one.err << all.out << all.err);
    CHECK(all.status == one.status);
    constexpr std::string_view kGist =
        "jq -c '.verdict, .scenarios, .as_expected, ([.results[] | [.name, .model, .verdict, "
        "([.violations[] | [.fingerprint, (.lost | length)]] | sort)]] | sort)' ";
    CHECK(must(fmt::format("{} all.json", kGist)) == must(fmt::format("{} one.json", kGist)));
    return all.status;
  }

  Result result(const std::string& file) const {
    return std::get<std::vector<Result>>(report::parse_report(read(file), file).results).at(0);
  }
};

// Ten names in flight, and a check that looks at each, before the exit and after it.
constexpr std::string_view kNames = "a b c d e f g h i j";

// Fails where exactly the names in `bad` are there.
std::string check_of_names(std::string_view bad) {
  return "check trace --sector 4096 --check " +
         shell_quote(fmt::format(
             R"(seen=; for n in {}; do [ -e $n ] && seen=$seen$n; done; case $seen in {}) exit 1; esac)",
             kNames, bad));
}

}  // namespace

TEST_CASE("four shards share a search of thousands, and merge into its proof", "[slow]") {
  const Shards box;
  box.record(fmt::format("touch {}", kNames));
  const std::string command = check_of_names("none");
  box.split(command, 4);
  CHECK(box.same_as_one_run(command) == 0);
  const std::uint64_t whole = box.result("one.json").checker_runs;
  CHECK(whole >= 2048);
  for (const std::string file : {"1.json", "2.json", "3.json", "4.json"}) {
    CHECK(box.result(file).checker_runs <= whole / 2);
  }
}

TEST_CASE("a state that one shard alone meets is the finding of all", "[slow]") {
  const Shards box;
  box.record(fmt::format("touch {}", kNames));
  const std::string command = check_of_names("acegij");
  box.split(command, 4);
  CHECK(box.must("jq -r .verdict [1-4].json | grep -c violation") == "1\n");
  CHECK(box.same_as_one_run(command) == 1);
}

TEST_CASE("merge refuses what is not all the shards of one work") {
  const Shards box;
  box.record("touch a");
  box.split("check trace --check ls", 2);
  box.must(R"(
      walcrash check trace --check ls --json whole.json
      walcrash check trace --check 'ls .' --shard 2/2 --json check.json
      walcrash check trace --check ls --model xfs --shard 2/2 --json model.json
      walcrash record --dir d -o other -- touch d/b
      walcrash check other --check ls --shard 2/2 --json trace.json
      head -c 100 2.json > cut.json; echo '{"results": [{}]}' > odd.json)");
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"1.json", "shard 2/2 is missing"},
      {"1.json 1.json", "shard 1/2 is given twice"},
      {"whole.json", "whole.json is not the report of a shard"},
      {"1.json check.json", "1.json and check.json are shards of different work"},
      {"1.json model.json", "different work"},
      {"1.json trace.json", "different work"},
      {"1.json cut.json", "cut.json is not JSON"},
      {"1.json odd.json", "odd.json is not a report"},
  };
  for (const auto& [files, message] : refusals) {
    const Outcome outcome = box.sh("walcrash merge " + files);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, Has(message));
  }
  for (const std::string shard : {"0/4", "5/4", "2", "1/2/2", "a/b"}) {
    CHECK_THAT(box.sh("walcrash check trace --check ls --shard " + shard).err, Has("not I/N"));
  }
}

TEST_CASE("the tasks of the Slurm job array merge into a proof") {
  const Shards box;
  box.record("touch a");
  box.must(R"(for task in 1 2 3; do
      SLURM_ARRAY_JOB_ID=9 SLURM_ARRAY_TASK_COUNT=3 SLURM_ARRAY_TASK_ID=$task \
          "$SOURCE"/examples/slurm/shard.sh check trace --check 'ls' || exit
    done
    walcrash merge shard-9-*.json --json all.json)");
  CHECK(box.result("all.json").verdict == Verdict::kProved);
}

TEST_CASE("verify deals out its models, even to more shards than there are") {
  const Shards box;
  const std::string command = "verify --set concurrent=off --model linux --model xfs";
  box.split(command, 3);
  CHECK(box.same_as_one_run(command) == 0);
  box.sh("walcrash " + command + " --set sync=fsync --shard 2/3 --json 2.json");
  CHECK_THAT(box.sh("walcrash merge [1-3].json").err, Has("different work"));
}

TEST_CASE("the shards of a suite merge into its verdict, by its expectations") {
  const Shards box;
  const auto write_suite = [&](std::string_view second_expects) {
    box.write("suite.toml", fmt::format(R"([[scenario]]
        name = "synced"
        workload = "touch f && sync ."
        check = "[ -e f ] || [ $WALCRASH_EXITED = 0 ]"
        [[scenario]]
        name = "hasty"
        workload = "touch f"
        check = "[ -e f ] || [ $WALCRASH_EXITED = 0 ]"
        expect = "{}"
        [[scenario]]
        name = "either"
        workload = "touch f"
        check = "ls"
        )",
                                        second_expects));
  };
  write_suite("violation");
  box.split("suite suite.toml", 2);
  CHECK(box.must("jq -r '.results[].name' 1.json") == "synced\neither\n");
  CHECK_THAT(box.sh("walcrash suite suite.toml --only synced --shard 1/1").out,
             Has("synced: passed") && !Has("proved"));
  CHECK(box.same_as_one_run("suite suite.toml") == 0);

  box.must("mv 1.json old.json");
  write_suite("proved");
  box.split("suite suite.toml", 2);
  CHECK(box.same_as_one_run("suite suite.toml") == 1);
  CHECK_THAT(box.sh("walcrash merge [12].json").out, Has("hasty: violation, but proved was"));
  CHECK_THAT(box.sh("walcrash merge old.json 2.json").err, Has("different work"));
}

TEST_CASE("the shards of the matrix merge into the matrix", "[slow]") {
  const Shards box;
  const std::string command = "verify --matrix --model linux --preemptions 0 --bound 0";
  box.split(command, 2);
  box.same_as_one_run(command);
  CHECK_THAT(box.sh("walcrash verify --matrix --model linux --preemptions 0 --shard 1/40").out,
             Has("passed") && !Has("proved"));
}

}  // namespace walcrash::test
