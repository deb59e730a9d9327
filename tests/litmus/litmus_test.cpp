#include <algorithm>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/base/file.h"
#include "walcrash/base/text.h"
#include "walcrash/litmus/case.h"
#include "walcrash/model/model.h"

namespace walcrash::litmus {

using test::Has;

TEST_CASE("every litmus test expects an answer of every model") {
  for (const Case& test : builtin_litmus_tests()) {
    INFO(test.name);
    CHECK(test.claim.value().question.ends_with('?'));
    for (const std::string& model : model::builtin_names()) CHECK(test.claim->expected(model));
  }
}

TEST_CASE("the models answer as expected, and the docs hold the table") {
  const std::string table = test::Sandbox().must("walcrash litmus --markdown");
  CHECK_THAT(table, Has("replace-no-sync"));
  // To renew it, paste the output of that command.
  CHECK_THAT(read_file(test::source_path("docs/models.md")), Has("\n\n" + table + "\n"));
}

TEST_CASE("the litmus tests that rules cite exist") {
  const std::vector<Case> tests = builtin_litmus_tests();
  std::size_t cited = 0;
  for (const model::Model& model : model::load_all({"all"})) {
    for (const model::Rule& rule : model.rules) {
      const std::size_t at = rule.evidence.find("itmus test");
      if (at == std::string::npos) continue;
      const std::string citation =
          rule.evidence.substr(at, rule.evidence.find_first_of(";.", at) - at);
      for (std::string_view word : split(citation, ' ')) {
        if (word == "itmus" || word.starts_with("test") || word == "and") continue;
        if (word.ends_with(',')) word.remove_suffix(1);
        INFO(model.name << ", " << rule.name << ": " << word);
        CHECK(std::ranges::count(tests, word, &Case::name) == 1);
        ++cited;
      }
    }
  }
  CHECK(cited > 0);
}

TEST_CASE("a user's litmus test fails where a user's model surprises it") {
  const test::Sandbox box;
  box.write("mine.toml", "extends = 'ext4'\ndrop = ['sync-forces-names']\n");
  box.write("t.litmus", "start f=A*1\ndo rename f g\ndo fsync g\nfinally g\nyes ext4 mine\n");
  const test::Outcome outcome =
      box.sh("walcrash litmus t.litmus --model ext4 --model mine.toml --junit j.xml");
  CHECK(outcome.status == 1);
  CHECK_THAT(
      outcome.out,
      Has("t under mine: no, which was not expected: after 2 calls a crash can leave f=A*1"));
  CHECK_THAT(box.read("j.xml"), Has("failures=\"1\""));

  CHECK_THAT(box.sh("walcrash litmus t.litmus").err, Has("t expects an answer of 'mine'"));
  CHECK_THAT(box.sh("walcrash litmus two-rename").err, Has("did you mean 'two-renames'?"));
}

TEST_CASE("the default model finds what only Btrfs does, and names the hazard") {
  const test::Sandbox box;
  const auto run = [&](std::string_view options, std::string_view script) {
    return box.sh(
        fmt::format("rm -rf d; mkdir d; echo old > d/f; walcrash run --dir d --sector 4096 {} "
                    "--check 'grep -q . f' -- sh -c 'cd d; {}'",
                    options, script));
  };
  CHECK(run("", "for i in 1 2; do echo $i > t; sync t; mv t f; sync .; done").status == 0);
  const std::string_view with_backup = "echo new > t; sync t; ln f backup; mv t f; sync .";
  CHECK(run("--model ext4 --model xfs", with_backup).status == 0);
  const test::Outcome outcome = run("", with_backup);
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, Has("two-step-replace"));
}

TEST_CASE("models lists the models and explains one") {
  const test::Sandbox box;
  const std::string list = box.must("walcrash models");
  for (const std::string& name : model::builtin_names()) CHECK_THAT(list, Has(name + " "));
  const std::string text = box.must("walcrash models ext4-writeback");
  for (const model::Rule& rule : model::load("ext4-writeback").rules)
    CHECK_THAT(text, Has(rule.name));
  CHECK_THAT(text, Has("Rules from linux"));

  box.write("bad.toml", "extends = 'linux'\n\ndorp = []\n");
  const test::Outcome outcome = box.sh("walcrash models bad.toml");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Has("bad.toml:3: unknown key 'dorp'; did you mean 'drop'?"));
}

}  // namespace walcrash::litmus
