#include <algorithm>

#include "report/samples.h"
#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/base/text.h"
#include "walcrash/report/escape.h"
#include "walcrash/report/grid.h"
#include "walcrash/report/json.h"
#include "walcrash/report/junit.h"
#include "walcrash/report/text.h"

namespace walcrash::report {

using test::Has;

TEST_CASE("the text of a violation tells the whole story") {
  CHECK(text(test::lost_rename(), {}) ==
        R"(violation: replace under linux (9 crash points, 83 checker runs, 0.4 s)
  covers   this run alone (6 calls, 1 sync, 1 mark), with tears at 4096 bytes
  ignored  *.pid
  did      sh: write t x2
           mv: rename f

Finding: rename of f is not durable
  crash    before the exit
  promise  call 5, mark "saved", by sh[10]
  lost     call 4, rename t to f, by mv[12] in copy.c:7
  why      nothing synced . afterwards
  rule     sync-directory: A sync of a directory forces its entries.
  check    cat f
  failure  printed something else
  output   old
  expected new
  repair   fsync . after call 4
  tried    proved
  hint     a hint
  replay   walcrash replay t.trace --state 5:3
  id       5e1f0c3a (2 classes of states fail so)
)");
}

TEST_CASE("a result that is no proof says which rung it finished") {
  result::Result result = test::proved("", "linux");
  result.scope.covered = result::Rung::kPlug;
  add_limit(result, {result::Limit::Kind::kSearch, "The time ran out."});
  CHECK_THAT(text(result, {}),
             Has("bounded") && Has("rung     plug: pulling the plug") && !Has("within the limits"));
  add_limit(result, {result::Limit::Kind::kGap, "A process was cut off."});
  CHECK_THAT(text(result, {.width = 999}), Has("only within the limits below"));
}

TEST_CASE("a call that is lost in part says which part") {
  result::Result result = test::lost_rename();
  result.violations[0].lost[0].part = "the new name";
  CHECK_THAT(text(result, {}), Has("copy.c:7\n  part     the new name\n"));
}

TEST_CASE("a long output keeps its start and its end") {
  result::Result result = test::lost_rename();
  std::string& output = result.violations[0].output;
  for (int i = 1; i <= 5000; ++i) output += "line " + std::to_string(i) + "\n";
  output += std::string(100000, 'x');
  const std::string shown = text(result, {});
  CHECK_THAT(shown, Has("line 1\n") && Has("(4990 lines left out)") && Has("line 5000\n"));
  CHECK_THAT(shown, Has("x... (100000 bytes in all)"));
  CHECK(shown.size() < 2000);
}

TEST_CASE("a finding that repeats under another model is shown once") {
  std::vector results{test::lost_rename(), test::lost_rename(), test::proved("replace", "xfs")};
  results[1].model = "ext4";
  const std::string shown = text(results, {});
  CHECK(shown.find("  repair") == shown.rfind("  repair"));
  CHECK_THAT(shown, Has("rename of f is not durable, as under linux"));
  CHECK(shown.ends_with("\nverdict: violation\n"));
}

TEST_CASE("users' bytes cannot steer a terminal") {
  const result::Result result = test::lost_rename(test::hostile_text());
  const std::string shown = text(result, {}) + text(matrix({&result, 1}, ""), {});
  for (const std::string_view line : split(shown, '\n')) CHECK(printable(line) == line);
  CHECK_THAT(shown, Has("\\x1b[31m\\n\\xff"));
  CHECK_THAT(text(test::proved("", "linux"), {.colour = true}), Has("\x1b[32mproved\x1b[0m"));
}

TEST_CASE("sentences wrap at the width, and words stay whole") {
  CHECK(wrap("> ", "caf\xc3\xa9 two three unbreakable", 10) ==
        "> caf\xc3\xa9 two\n  three\n  unbreakable\n");
}

TEST_CASE("the matrix shows the worst result of each name and model") {
  const std::vector results{test::proved("replace", "linux"), test::lost_rename(),
                            test::proved("replace", "linux"), test::proved("a|b", "xfs")};
  Grid grid = matrix(results, "name");
  grid.headings.emplace_back("syncs");
  grid.rows[0].push_back({"12"});
  CHECK(text(grid, {}) ==
        "name     linux      xfs     syncs\n"
        "replace  violation  -          12\n"
        "a|b      -          proved\n");
  CHECK(markdown(grid) ==
        "| name | linux | xfs | syncs |\n| --- | --- | --- | --: |\n"
        "| replace | violation | - | 12 |\n| a\\|b | - | proved |  |\n");
}

TEST_CASE("text stays text in Markdown") {
  CHECK(markdown_text("<b>*a*\n[x](y)") == "\\<b\\>\\*a\\*\\\\n\\[x\\](y)");
  CHECK(markdown_block("a\n````\n") == "`````text\na\n````\n`````\n");
}

TEST_CASE("JSON has the keys of the contract, and a verb's own") {
  const std::vector results{test::proved("", "linux"), test::lost_rename(test::hostile_text())};
  Json document = json(results);
  document["mine"] = 1;
  document["\xff"] = Json::array({"\xfe"});
  document["results"][0]["expected"] = "proved";
  const test::Sandbox box;
  CHECK_NOTHROW(json(results).dump());
  box.write("r.json", file_text(document));
  CHECK(box.must(R"(jq -j '.["\\xff"][0]' r.json)") == "\\xfe");
  CHECK(box.must("jq -c '[.verdict, .mine, (.results[0] | .model, .verdict, .crash_points, "
                 ".checker_runs, .seconds, .violations, .expected)]' r.json") ==
        "[\"violation\",1,\"linux\",\"proved\",9,83,0.4,[],\"proved\"]\n");
  CHECK(box.must("jq -j '.results[1].name' r.json") ==
        "replace" + valid_utf8(test::hostile_text()));
}

TEST_CASE("results come back from JSON as they were") {
  std::vector results{test::lost_rename("\"\\\n\t\x01 \xf0\x9f\x98\x80"), test::proved("", "xfs")};
  results[0].violations[0].accepted = "known";
  results[0].scope.limits = {{result::Limit::Kind::kSearch, "a"}, {result::Limit::Kind::kGap, "b"}};
  results[0].share = {.shard = {2, 4}, .work = ~std::uint64_t{0}, .deals = {0, 1ULL << 63U}};
  const std::vector back = std::get<0>(parse_report(json(results).dump(), "r.json").results);
  CHECK(json(back) == json(results));
  CHECK(back.at(0).share->deals == results[0].share->deals);
  CHECK(back.at(0).scope.limits == results[0].scope.limits);
  CHECK(text(back, {}) == text(results, {}));
  CHECK(back.at(0).violations.at(0).output == results[0].violations[0].output);
}

TEST_CASE("damaged JSON gets an error that says where") {
  const auto parse = [](const std::string& text) { parse_report(text, "r.json"); };
  CHECK_THROWS_WITH(parse("{\"a\":\n"), Has("r.json is not JSON") && Has("line 2"));
  CHECK_THROWS_WITH(parse(std::string(100000, '[')), Has("more than 64 deep"));
  Json document = json(std::vector{test::lost_rename()});
  Json& result = document["results"][0];
  result["scope"]["sector"] = -1;
  CHECK_THROWS_WITH(parse(document.dump()), Has("scope: sector: ") && Has("negative"));
  result["verdict"] = "fine";
  CHECK_THROWS_WITH(parse(document.dump()), Has("verdict: \"fine\" is not one"));
  result["model"] = 7;
  CHECK_THROWS_WITH(parse(document.dump()), Has("model: type must be string"));
  CHECK_THROWS_WITH(parse(result.dump()), Has("lacks the key \"results\""));
}

TEST_CASE("JUnit is well-formed whatever the names, and counts the failures") {
  const std::vector cases{test_case(test::lost_rename(test::hostile_text())),
                          test_case(test::proved("a \"b\" <c>", "xfs")),
                          TestCase{.name = "broken", .status = TestCase::Status::kError}};
  const test::Sandbox box;
  box.write("r.xml", junit(test::hostile_text(), test::hostile_text(), cases));
  const auto query = [&](const std::string& path) {
    return std::string(trim(box.must("xmllint --xpath " + shell_quote(path) + " r.xml")));
  };
  CHECK(query("concat(//testsuite/@tests, //testsuite/@failures, //testsuite/@errors)") == "311");
  CHECK(query("string(//testcase[2]/@name)") == "a \"b\" <c> under xfs");
  CHECK_THAT(query("string(//failure)"), Has("</script><!--<img") && Has("\n  repair "));
}

}  // namespace walcrash::report
