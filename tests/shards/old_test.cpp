// The files in old/ were written by version 0.1, which had no rungs. They must still merge.
#include <fmt/format.h>

#include "support/catch.h"
#include "support/sandbox.h"

namespace walcrash::test {

TEST_CASE("the shards of version 0.1 merge as they did then") {
  const auto [verb, status, query,
              answer] = GENERATE(table<std::string, int, std::string, std::string>({
      {"check", 0, "[.verdict, .results[].scope.covered]", R"(["proved","all"])"},
      {"verify", 0, "[.verdict, .results[].model]", R"(["proved","linux","xfs"])"},
      {"suite", 3, "[.scenarios[] | .name, .verdict, .as_expected]",
       R"(["synced","proved",true,"hasty","violation",true,"cut short","bounded",false])"},
      {"matrix", 1,
       "[.as_expected, (.results | length, map(select(.verdict != .expected)) | arrays |= length)]",
       "[false,144,3]"},
  }));
  const Sandbox box;
  box.must(fmt::format(
      R"(for i in 1 2; do gzip -cdf "$SOURCE"/tests/shards/old/{}-$i.json* > $i.json; done)",
      verb));
  const Outcome merged = box.sh("walcrash merge 2.json 1.json --json all.json");
  INFO(merged.out << merged.err);
  CHECK(merged.status == status);
  CHECK(box.must(fmt::format("jq -c '{}' all.json", query)) == answer + "\n");
}

}  // namespace walcrash::test
