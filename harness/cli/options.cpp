#include "walcrash/cli/options.h"

#include <algorithm>

#include "walcrash/base/error.h"

namespace walcrash::cli {
namespace {

Option option_for(const scenario::Setting& setting, const SettingsPtr& settings) {
  Option option{
      .names = std::string(setting.option),
      .value = std::string(setting.value),
      .help = std::string(setting.help),
      .take = [settings, take = setting.take](const std::string& value) { take(*settings, value); },
      .required = setting.group == Group::kWorkload,
  };
  if (setting.value.empty()) option.arity = Option::Arity::kFlag;
  if (setting.repeatable) option.arity = Option::Arity::kMany;
  return option;
}

}  // namespace

void add_options(Verb& verb, const SettingsPtr& settings, std::initializer_list<Group> groups) {
  for (const Group group : groups) {
    for (const scenario::Setting& setting : scenario::all_settings()) {
      if (setting.group == group) verb.options.push_back(option_for(setting, settings));
    }
  }
}

void add_option(Verb& verb, const SettingsPtr& settings, std::string_view name) {
  const auto all = scenario::all_settings();
  const auto setting = std::ranges::find(all, name, &scenario::Setting::option);
  ensure(setting != all.end(), "a verb asks for an option that exists");
  verb.options.push_back(option_for(*setting, settings));
}

void add_workload(Verb& verb, const SettingsPtr& settings) {
  verb.options.push_back({
      .names = "WORKLOAD",
      .help = "After --, the program to run and its arguments",
      .take = [settings](const std::string& word) { settings->recording.command.push_back(word); },
      .arity = Option::Arity::kMany,
      .required = true,
  });
}

std::shared_ptr<const std::string> add_argument(Verb& verb, std::string name, std::string help) {
  auto value = std::make_shared<std::string>();
  verb.options.push_back({
      .names = std::move(name),
      .help = std::move(help),
      .take = [value](const std::string& text) { *value = text; },
      .required = true,
  });
  return value;
}

}  // namespace walcrash::cli
