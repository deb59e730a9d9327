#include "walcrash/model/model.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/model/syntax.h"

namespace walcrash::model {
namespace {

using test::Has;

// Five lines; the body is the last.
std::string rule(std::string_view name, std::string_view body) {
  return fmt::format("[[rule]]\nname = '{}'\nsays = 's'\nevidence = 'e'\n{}\n", name, body);
}

std::string rule_names(const Model& model) {
  std::vector<std::string> names;
  for (const Rule& one : model.rules) names.push_back(one.origin + "." + one.name);
  return fmt::to_string(fmt::join(names, " "));
}

constexpr std::string_view kHazard = "hazard = 'stale-bytes'";

}  // namespace

TEST_CASE("every built-in model loads under its file's name") {
  const std::vector<std::string> names = builtin_names();
  CHECK(fmt::to_string(fmt::join(names, " ")) ==
        "linux btrfs ext4 ext4-fast-commit ext4-journal ext4-writeback legacy-fdatasync "
        "mainstream posix sequential xfs");
  for (const std::string& name : names) {
    const Model model = load(name);
    CHECK(model.name == name);
    CHECK_FALSE(model.summary.empty());
    CHECK(model.extends.empty() == (name == "linux"));
  }
}

TEST_CASE("a rule reads back from the text that shows it") {
  for (const Model& model : load_all({"all"})) {
    for (const Rule& original : model.rules) {
      INFO(body_text(original));
      CHECK(parse(rule("r", body_text(original)), "m").rules.at(0).body == original.body);
    }
  }
}

TEST_CASE("only legacy-fdatasync gives up one of linux's barriers") {
  for (const Model& model : load_all({"all"})) {
    const auto kept = [&](const Rule& inherited) {
      const auto* weak = std::get_if<Barrier>(&inherited.body);
      if (weak == nullptr) return true;
      return std::ranges::any_of(model.rules, [&](const Rule& rule) {
        const auto* own = std::get_if<Barrier>(&rule.body);
        if (own == nullptr) return false;
        Barrier same = *own;
        same.forces = same.forces & weak->forces;
        return same == *weak;
      });
    };
    CHECK(std::ranges::all_of(load("linux").rules, kept) == (model.name != "legacy-fdatasync"));
  }
}

TEST_CASE("a model extends another, drops rules and replaces them in place") {
  const test::Sandbox box;
  box.must("mkdir lib");
  box.write("lib/base.toml", rule("a", kHazard) + rule("b", kHazard) + rule("c", kHazard));
  box.write("lib/mine.toml", "extends = 'base.toml'\ndrop = ['b']\n" + rule("d", kHazard) +
                                 rule("a", "hazard = 'block-reuse'"));
  const Model model = load(box.path("lib/mine.toml"));
  CHECK(model.name == "mine");
  CHECK(model.extends == "base");
  CHECK(rule_names(model) == "mine.a base.c mine.d");
  CHECK(std::get<Hazard>(model.rules[0].body) == Hazard::kBlockReuse);

  box.write("lib/base.toml", "\nextends = '../lib/mine.toml'");
  CHECK_THROWS_WITH(load(box.path("lib/mine.toml")), Has("base.toml:2: 'extends' goes round"));
}

TEST_CASE("a file as editors save it means the same") {
  const Model model = parse("\xef\xbb\xbfname = 'm'\r\nextends = 'xfs'  \r\n\r\n# end", "f");
  CHECK(model.rules == load("xfs").rules);
}

TEST_CASE("dots in texts and comments are no nesting") {
  const std::string dots(6000, '.');
  for (const std::string_view form :
       {R"("\"{0}")", R"('{0}\')", R"("""a""{0}\"""{0}"""")", R"('''a''{0}''''')"}) {
    const std::string text = fmt::format("# it's {}\nextends = 'xfs'\nsummary = {}\n", dots,
                                         fmt::format(fmt::runtime(form), dots));
    CHECK_THAT(parse(text, "m").summary, Has(dots));
    CHECK_THROWS_WITH(parse(text + "'a'" + dots, "m"), Has("m:4: keys may not be nested"));
  }
}

TEST_CASE("the option --model names each model once") {
  CHECK(load_all({}).at(0).name == "linux");
  CHECK(load_all({"xfs", "all", "xfs"}).size() == builtin_names().size());
  CHECK(load_all({"xfs", test::source_path("models/xfs.toml")}).size() == 1);
  CHECK_THROWS_WITH(load_all({"etx4"}), Has("unknown model 'etx4'; did you mean 'ext4'?"));

  const test::Sandbox box;
  box.write("xfs.toml", "extends = 'linux'");
  CHECK_THROWS_WITH(load_all({"xfs", box.path("xfs.toml")}), Has("two different models"));
  box.write("bare", "extends = 'linux'");
  CHECK(load(box.path("bare")).name == "bare");
}

TEST_CASE("a mistake in a model file is reported with its line") {
  const auto barrier = [](std::string_view fields) {
    return rule("r", fmt::format("barrier = {{ {} }}", fields));
  };
  std::string dotted = "a";
  for (int i = 0; i < 100000; ++i) dotted += ".a";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "m.toml:1: the model has no rules"},
      {"\nname = ", "m.toml:2: not valid TOML"},
      {"\n[[", "m.toml:2: not valid TOML"},
      {"\nextend = 'linux'", "m.toml:2: unknown key 'extend'; did you mean 'extends'?"},
      {"\nextends = 'linus'", "m.toml:2: unknown model 'linus'; did you mean 'linux'?"},
      {"\nextends = 'gone.toml'", "m.toml:2: cannot"},
      {"\nextends = 4", "m.toml:2: 'extends' takes text"},
      {"extends = \"a\\u0000\"", "m.toml:1: 'extends' may not hold a NUL"},
      {"extends = 'linux'\ndrop = ['filesync']", "m.toml:2: unknown word 'filesync'"},
      {"drop = ['file-sync']", "m.toml:1: there is no inherited rule"},
      {"\n[rule]", "m.toml:2: 'rule' takes a list; for a list of tables write [[rule]]"},
      {"\n[[rule]]\nname = 'r'", "m.toml:2: this 'rule' needs the key 'says'"},
      {rule("", kHazard), "m.toml:2: 'name' is empty"},
      {rule("r", ""), "m.toml:1: rule 'r' needs one of"},
      {rule("r", kHazard) + rule("r", kHazard), "m.toml:7: a second rule is named 'r'"},
      {rule("r", "hazard = 'stale'"), "m.toml:5: unknown word 'stale' in 'hazard'"},
      {rule("r", "atomic = { joins = 'data', within = 'call' }\nhazard = 'stale-bytes'"),
       "m.toml:6: rule 'r' says two things"},
      {rule("r", "atomic = { joins = [], within = 'call' }"), "m.toml:5: 'joins' is empty"},
      {rule("r", "atomic = { joins = 'rename', within = 'block' }"), "'rename' never applies"},
      {rule("r", "order = { effects = 'entry', needs = 'data', within = 'directory' }"),
       "m.toml:5: 'data' never applies within \"directory\""},
      {barrier("calls = 'fsnyc', forces = 'any', within = 'file'"), "did you mean 'fsync'?"},
      {barrier("calls = 'fsync', forces = 'mode', within = 'range'"), "'mode' never applies"},
      {barrier("calls = 'syncfs', forces = 'any', within = 'file'"), "not about one file"},
      {barrier("calls = 'msync', forces = 'any', within = 'directory'"), "only fsync and"},
      {barrier("calls = 'fsync', on = 'file', forces = 'any', within = 'directory'"), "no entries"},
      {barrier("calls = 'fsync', on = 'directory', forces = 'any', within = 'range'"), "no range"},
      {"a = " + std::string(20, '[') + std::string(20, ']'), "m.toml:1: values are nested"},
      {"a = " + std::string(100000, '['), "m.toml:1: not valid TOML"},
      {dotted + " = 1", "nested so deeply"},
      {std::string(TomlValue::kMaxBytes + 1, '#'), "larger than"},
      {"\xff\xfen", "UTF-16"},
  };
  for (const auto& [text, message] : cases) CHECK_THROWS_WITH(parse(text, "m.toml"), Has(message));
}

}  // namespace walcrash::model
