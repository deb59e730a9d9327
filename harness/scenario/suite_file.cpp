#include "walcrash/scenario/suite_file.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include <boost/algorithm/string/replace.hpp>
#include <boost/filesystem/operations.hpp>

#include "walcrash/base/file.h"
#include "walcrash/base/text.h"
#include "walcrash/base/toml.h"
#include "walcrash/model/model.h"

namespace walcrash::scenario {
namespace {

namespace fs = boost::filesystem;
using result::Verdict;

// A scenario's values by key, those of [defaults] among them.
using Values = std::map<std::string, TomlValue>;

std::vector<std::string> known_keys() {
  std::vector<std::string> keys{"name", "setup", "workload", "expect", "finding", "env", "matrix"};
  for (const Setting& setting : all_settings()) {
    if (!setting.key.empty()) keys.emplace_back(setting.key);
  }
  return keys;
}

// A key may be spelled like its option, with dashes.
Values values_of(const TomlValue& table) {
  const std::vector<std::string> keys = known_keys();
  Values values;
  for (const TomlValue& value : table.members()) {
    std::string key = value.key();
    std::ranges::replace(key, '-', '_');
    if (std::ranges::count(keys, key) == 0) {
      value.reject("unknown key '{}'; did you mean '{}'?", value.key(), nearest(key, keys));
    }
    if (!values.emplace(key, value).second) value.reject("'{}' is given twice", key);
  }
  return values;
}

// Editors may have saved the lines of a script with CRLF, which sh does not take.
std::string script_of(const TomlValue& value) {
  return boost::algorithm::replace_all_copy(value.text(), "\r\n", "\n");
}

Verdict expectation_of(const TomlValue& value) {
  constexpr std::array kVerdicts{Verdict::kProved, Verdict::kCovered, Verdict::kViolation,
                                 Verdict::kBounded};
  const std::array<std::string, 4> words{"proved", "covered", "violation", "bounded"};
  return kVerdicts.at(value.one_of(words));
}

// Gives an Error the value's place.
template <typename Action>
void at_place_of(const TomlValue& value, Action action) {
  try {
    action();
  } catch (const Error& error) {
    value.reject("{}: {}", value.key(), error.what());
  }
}

std::string word_of(const TomlValue& value) {
  if (value.is_boolean()) return value.boolean() ? "true" : "false";
  return value.is_text() ? script_of(value) : fmt::format("{}", value.number());
}

// One combination of a scenario's matrix.
struct Variant {
  Values values;
  Values variables;
  std::string label;  // as in "SYNC=FULL sector=512"
};

// A column of the matrix is a key of the scenario if there is one of its name, and else a variable.
std::vector<Variant> variants_of(const Variant& plain) {
  constexpr std::size_t kMostVariants = 1000;
  std::vector<Variant> variants{plain};
  if (!plain.values.contains("matrix")) return variants;
  for (const TomlValue& column : plain.values.at("matrix").members()) {
    const std::string& name = column.key();
    if (name == "name" || name == "env" || name == "matrix")
      column.reject("'{}' cannot vary", name);
    if (column.list().empty()) column.reject("'{}' has no values", name);
    if (variants.size() * column.list().size() > kMostVariants)
      column.reject("a matrix has at most {} combinations", kMostVariants);
    const bool is_key = std::ranges::count(known_keys(), name) > 0;
    for (const Variant& before : std::exchange(variants, {})) {
      for (const TomlValue& value : column.list()) {
        Variant& next = variants.emplace_back(before);
        (is_key ? next.values : next.variables).insert_or_assign(name, value);
        next.label += fmt::format("{}{}={}", next.label.empty() ? "" : " ", name, word_of(value));
      }
    }
  }
  return variants;
}

class ScenarioReader {
 public:
  ScenarioReader(fs::path folder, Settings base) : folder_(std::move(folder)) {
    scenario_.settings = std::move(base);
    const std::string variable = "WALCRASH_SUITE_DIR=" + folder_.string();
    scenario_.settings.recording.environment.push_back(variable);
    scenario_.settings.commands.environment.push_back(variable);
  }

  Scenario read(const TomlValue& table, const Variant& variant) {
    const Values& values = variant.values;
    if (trim(table.at("name").text()).empty()) table.at("name").reject("the name is empty");
    scenario_.name =
        table.at("name").text() + (variant.label.empty() ? "" : " [" + variant.label + "]");
    for (const auto& [name, value] : variant.variables) take_variable(name, value);
    for (const auto& [key, value] : values) take(key, value);
    prefer_command_line(scenario_.settings);

    const Settings& settings = scenario_.settings;
    if (settings.recording.command.empty()) {
      table.reject("scenario '{}' has no 'workload'", scenario_.name);
    }
    if (settings.commands.checks.empty() != settings.commands.observe.has_value()) {
      table.reject("scenario '{}' needs either 'check' or 'observe'", scenario_.name);
    }
    if (settings.commands.allow_rollback && !settings.commands.observe) {
      values.at("allow_rollback").reject("'allow_rollback' needs 'observe'");
    }
    if (scenario_.finding && scenario_.expect != Verdict::kViolation) {
      values.at("finding").reject(R"('finding' needs expect = "violation")");
    }
    try {
      require_whole_server(settings);
    } catch (const Error& error) {
      table.reject("scenario '{}': {}", scenario_.name, error.what());
    }
    return std::move(scenario_);
  }

 private:
  void take(const std::string& key, const TomlValue& value) {
    if (key == "setup") {
      scenario_.setup = script_of(value);
    } else if (key == "workload") {
      if (trim(value.text()).empty()) value.reject("the workload is empty");
      scenario_.settings.recording.command = {"sh", "-c", script_of(value)};
    } else if (key == "expect") {
      scenario_.expect = expectation_of(value);
    } else if (key == "finding") {
      if (trim(value.text()).empty()) value.reject("'finding' is empty");
      scenario_.finding = value.text();
    } else if (key == "dir") {
      take_directory(value);
    } else if (key == "models") {
      take_models(value);
    } else if (key == "each") {
      take_items(value);
    } else if (key == "accept") {
      for (const TomlValue& item : value.one_or_list()) take_accepted(item);
    } else if (key != "name" && key != "env" && key != "matrix") {
      take_setting(key, value);
    }
  }

  void take_variable(const std::string& name, const TomlValue& value) {
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
        !std::ranges::all_of(name, is_plain) || name.starts_with("WALCRASH_")) {
      value.reject("'{}' cannot be a variable's name", name);
    }
    const std::string assignment = fmt::format("{}={}", name, word_of(value));
    Settings& settings = scenario_.settings;
    settings.recording.environment.push_back(assignment);
    settings.commands.environment.push_back(assignment);
  }

  void take_setting(std::string_view key, const TomlValue& value) {
    const Setting& setting = *std::ranges::find(all_settings(), key, &Setting::key);
    if (setting.value.empty()) {
      if (value.boolean()) setting.take(scenario_.settings, {});
      return;
    }
    if (value.is_list() && !setting.repeatable) value.reject("'{}' takes one value", value.key());
    for (const TomlValue& item : value.one_or_list()) {
      const bool is_text = item.is_text() || setting.repeatable || setting.value == "CMD";
      const std::string text = is_text ? script_of(item) : fmt::format("{}", item.number());
      at_place_of(item, [&] { setting.take(scenario_.settings, text); });
    }
  }

  void take_directory(const TomlValue& value) {
    if (value.one_or_list().empty()) value.reject("'dir' is empty");
    for (const TomlValue& item : value.one_or_list()) {
      const fs::path path(item.text());
      if (path.is_absolute() || std::ranges::count(path.begin(), path.end(), "..") > 0) {
        item.reject("'dir' must be a path inside the scenario's fresh directory");
      }
    }
    take_setting("dir", value);
  }

  void take_models(const TomlValue& value) {
    std::vector<std::string>& models = scenario_.settings.models;
    const std::vector<std::string> builtin = model::builtin_names();
    models.clear();
    for (const TomlValue& item : value.one_or_list()) {
      const bool is_file = std::ranges::count(builtin, item.text()) == 0 && beside(item.text());
      models.push_back(is_file ? *beside(item.text()) : item.text());
      at_place_of(item, [&] { model::load_all({models.back()}); });
    }
    if (models.empty()) value.reject("'models' is empty");
  }

  void take_items(const TomlValue& value) {
    if (value.is_list()) {
      if (value.list().empty()) value.reject("'each' is empty, so nothing would be checked");
      scenario_.settings.commands.items = value.texts();
    } else if (const auto file = beside(value.text())) {
      const Setting& each = *std::ranges::find(all_settings(), "each", &Setting::key);
      at_place_of(value, [&] { each.take(scenario_.settings, *file); });
    } else {
      scenario_.items_file = value.text();
    }
  }

  void take_accepted(const TomlValue& item) {
    if (!item.is_table()) {
      item.reject(R"('accept' takes [{{ fingerprint = "...", reason = "..." }}])");
    }
    item.allow_keys({"fingerprint", "reason"});
    const TomlValue reason = item.at("reason");
    if (trim(reason.text()).empty()) reason.reject("say why this finding is accepted");
    scenario_.settings.search.accepted[item.at("fingerprint").text()] = reason.text();
  }

  // The file of this name, taken from the suite's folder, if there is one.
  std::optional<std::string> beside(const std::string& name) const {
    const fs::path path = fs::absolute(name, folder_);
    boost::system::error_code ignored;
    if (!fs::is_regular_file(path, ignored)) return std::nullopt;
    return path.string();
  }

  fs::path folder_;
  Scenario scenario_;
};

// A scenario's own way of checking replaces that of the defaults, whichever it is.
Values with_defaults(Values values, Values defaults) {
  if (values.contains("check")) defaults.erase("allow_rollback");
  if (values.contains("check") || values.contains("observe")) {
    defaults.erase("check");
    defaults.erase("observe");
  }
  values.merge(defaults);
  return values;
}

}  // namespace

std::vector<Scenario> parse_suite(std::string_view text, const std::string& path,
                                  const Settings& base) {
  const TomlValue file = TomlValue::parse(text, path);
  file.allow_keys({"scenario", "defaults"});
  const auto tables = file.find("scenario");
  if (!tables || tables->list().empty()) fail("{} has no [[scenario]]", path);

  Values defaults;
  if (const auto table = file.find("defaults")) defaults = values_of(*table);
  if (defaults.contains("name")) defaults.at("name").reject("a name cannot be a default");

  const fs::path folder = fs::absolute(path).parent_path();
  std::vector<Scenario> scenarios;
  for (const TomlValue& table : tables->list()) {
    Variant plain{with_defaults(values_of(table), defaults)};
    for (const Values* source : {&defaults, &plain.values}) {
      if (!source->contains("env")) continue;
      for (const TomlValue& value : source->at("env").members())
        plain.variables.insert_or_assign(value.key(), value);
    }
    for (const Variant& variant : variants_of(plain)) {
      Scenario scenario = ScenarioReader(folder, base).read(table, variant);
      if (std::ranges::count(scenarios, scenario.name, &Scenario::name) > 0) {
        table.at("name").reject("there are two scenarios named '{}'", scenario.name);
      }
      scenarios.push_back(std::move(scenario));
    }
  }
  return scenarios;
}

std::vector<Scenario> load_suite(const std::string& path, const Settings& base) {
  return parse_suite(read_file(path, TomlValue::kMaxBytes), path, base);
}

}  // namespace walcrash::scenario
