#include "walcrash/model/model.h"

#include <algorithm>
#include <span>

#include <boost/filesystem/path.hpp>
#include <fmt/ranges.h>

#include "walcrash/base/embedded.h"
#include "walcrash/base/file.h"
#include "walcrash/base/text.h"
#include "walcrash/base/toml.h"
#include "walcrash/model/syntax.h"

namespace walcrash::model {

std::span<const EmbeddedFile> model_files();

namespace {

namespace fs = boost::filesystem;

constexpr std::string_view kDefault = "linux";
constexpr std::string_view kAll = "all";
constexpr std::size_t kMaxChain = 16;
constexpr std::size_t kMaxRules = 200;

// A model's text, and what errors call it.
struct Source {
  std::string name;
  std::string text;
};

std::string stem(std::string_view path) {
  return fs::path(std::string(path)).stem().string();
}

Source find_source(const std::string& wanted, const fs::path& folder) {
  for (const EmbeddedFile& file : model_files()) {
    if (stem(file.name) == wanted) return {std::string(file.name), std::string(file.text)};
  }
  const std::string path = wanted.starts_with('/') ? wanted : (folder / wanted).string();
  try {
    return {path, read_file(path, TomlValue::kMaxBytes)};
  } catch (const Error&) {
    if (wanted.find_first_of("/.") != std::string::npos) throw;
    const std::vector<std::string> names = builtin_names();
    fail("unknown model '{}'; did you mean '{}'? Give the path of a model file, or one of: {}",
         wanted, nearest(wanted, names), fmt::join(names, ", "));
  }
}

// The file and those that it extends, itself first.
std::vector<TomlValue> read_chain(Source source, std::vector<std::string>& names) {
  std::vector<TomlValue> chain;
  while (true) {
    const TomlValue& file = chain.emplace_back(TomlValue::parse(source.text, source.name));
    file.allow_keys({"name", "summary", "extends", "drop", "rule"});
    const auto name = file.find("name");
    if (name && trim(name->text()).empty()) name->reject("'name' is empty");
    names.emplace_back(name ? name->text() : stem(source.name));

    const auto extends = file.find("extends");
    if (!extends) return chain;
    const std::string& parent = extends->text();
    // This also ends a cycle, by whatever paths and links it is spelled.
    if (chain.size() == kMaxChain) {
      extends->reject("'extends' goes round in a cycle, or through more than {} files", kMaxChain);
    }
    try {
      source = find_source(parent, fs::path(source.name).parent_path());
    } catch (const Error& error) {
      extends->reject("{}", error.what());
    }
  }
}

void drop_rules(const TomlValue& drop, Model& model) {
  if (model.rules.empty()) drop.reject("there is no inherited rule to drop; add 'extends'");
  std::vector<std::string> inherited;
  for (const Rule& rule : model.rules) inherited.push_back(rule.name);
  for (const TomlValue& item : drop.one_or_list()) {
    const std::string& name = inherited[item.one_of(inherited)];
    std::erase_if(model.rules, [&](const Rule& rule) { return rule.name == name; });
  }
}

void add_rules(const TomlValue& tables, Model& model) {
  std::vector<std::string> own;
  for (const TomlValue& table : tables.list()) {
    Rule rule = read_rule(table);
    rule.origin = model.name;
    if (std::ranges::find(own, rule.name) != own.end()) {
      table.at("name").reject("a second rule is named '{}'; rename one", rule.name);
    }
    own.push_back(rule.name);
    const auto inherited = std::ranges::find(model.rules, rule.name, &Rule::name);
    (inherited != model.rules.end() ? *inherited : model.rules.emplace_back()) = std::move(rule);
    if (model.rules.size() > kMaxRules) table.reject("a model has at most {} rules", kMaxRules);
  }
}

Model build(Source source) {
  std::vector<std::string> names;
  const std::vector<TomlValue> chain = read_chain(std::move(source), names);
  Model model;
  for (std::size_t i = chain.size(); i-- > 0;) {
    const TomlValue& file = chain[i];
    model.extends = std::exchange(model.name, names[i]);
    const auto summary = file.find("summary");
    model.summary = summary ? summary->text() : "";
    if (const auto drop = file.find("drop")) drop_rules(*drop, model);
    if (const auto rules = file.find("rule")) add_rules(*rules, model);
    if (model.rules.empty()) {
      file.reject("the model has no rules; start it with extends = \"{}\"", kDefault);
    }
  }
  return model;
}

}  // namespace

std::vector<std::string> builtin_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : model_files()) names.emplace_back(stem(file.name));
  std::ranges::sort(names, {},
                    [](std::string_view name) { return std::pair(name != kDefault, name); });
  return names;
}

Model load(const std::string& name_or_path) {
  return build(find_source(name_or_path, ""));
}

Model parse(std::string_view text, const std::string& source) {
  return build({source, std::string(text)});
}

std::vector<Model> load_all(const std::vector<std::string>& names) {
  std::vector<std::string> wanted;
  for (const std::string& name : names) {
    for (const std::string& one : name == kAll ? builtin_names() : std::vector{name}) {
      if (std::ranges::find(wanted, one) == wanted.end()) wanted.push_back(one);
    }
  }
  if (wanted.empty()) wanted.emplace_back(kDefault);

  std::vector<Model> models;
  for (const std::string& name : wanted) {
    Model model = load(name);
    const auto namesake = std::ranges::find(models, model.name, &Model::name);
    if (namesake == models.end()) {
      models.push_back(std::move(model));
    } else if (namesake->rules != model.rules) {
      // Results are reported by name.
      fail("two different models are named '{}'; give {} another `name`", model.name, name);
    }
  }
  return models;
}

}  // namespace walcrash::model
