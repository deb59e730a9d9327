// The options of `run`, in groups that any verb can take.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "walcrash/cli/verb.h"
#include "walcrash/scenario/settings.h"

namespace walcrash::cli {

using Group = scenario::Setting::Group;
using SettingsPtr = std::shared_ptr<scenario::Settings>;

// Adds the groups' options to `verb`. Their values go into `settings`.
void add_options(Verb& verb, const SettingsPtr& settings, std::initializer_list<Group> groups);
// Adds just one of them, as in "--jobs".
void add_option(Verb& verb, const SettingsPtr& settings, std::string_view name);

// Adds the workload: all that follows `--`.
void add_workload(Verb& verb, const SettingsPtr& settings);

// Adds a required positional argument, and returns where its value will be.
std::shared_ptr<const std::string> add_argument(Verb& verb, std::string name, std::string help);

}  // namespace walcrash::cli
