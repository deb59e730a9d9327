// Options that several verbs take.
#pragma once

#include <initializer_list>

#include "walcrash/cli/verb.h"
#include "walcrash/scenario/settings.h"
#include "walcrash/wal/verify/verify.h"

namespace walcrash::cli {

using Group = scenario::Setting::Group;

// Adds the groups' options of `run` to `verb`. Their values go into `settings`.
void add_options(Verb& verb, scenario::Settings& settings, std::initializer_list<Group> groups);
// Adds just one of them, as in "--jobs".
CLI::Option* add_option(Verb& verb, scenario::Settings& settings, std::string_view name);

CLI::Option* add_workload(Verb& verb, scenario::Settings& settings);
CLI::Option* add_trace_output(Verb& verb, std::string& path);
CLI::Option* add_selection(Verb& verb, std::string names, std::vector<std::string>& scenarios);

// For the built-in log: --set and --workload, --preemptions, and --schedule.
void add_strategy_options(Verb& verb, wal::Request& request);
void add_preemptions_option(Verb& verb, wal::Request& request);
void add_schedule_option(Verb& verb, wal::Request& request, std::string help);

}  // namespace walcrash::cli
