#include "walcrash/cli/options.h"

#include <algorithm>

#include "walcrash/base/error.h"

namespace walcrash::cli {

void add_options(Verb& verb, scenario::Settings& settings, std::initializer_list<Group> groups) {
  for (const Group group : groups) {
    for (const scenario::Setting& setting : scenario::all_settings()) {
      if (setting.group == group) add_option(verb, settings, setting.option);
    }
  }
}

CLI::Option* add_option(Verb& verb, scenario::Settings& settings, std::string_view name) {
  const auto all = scenario::all_settings();
  const auto setting = std::ranges::find(all, name, &scenario::Setting::option);
  ensure(setting != all.end(), "a verb asks for an option that exists");
  CLI::Option* option =
      verb.parsed_option(std::string(name), std::string(setting->value), std::string(setting->help),
                         [&settings, setting](const std::string& value) {
                           setting->take(settings, value);
                           settings.given.emplace_back(setting->option, value);
                         });
  if (setting->value.empty()) option->expected(0)->disable_flag_override();
  if (setting->repeatable) repeatable(option);
  return option->required(setting->group == Group::kWorkload);
}

CLI::Option* add_workload(Verb& verb, scenario::Settings& settings) {
  return verb
      .arguments("WORKLOAD", "After --, the program to run and its arguments",
                 settings.recording.command)
      ->required();
}

CLI::Option* add_trace_output(Verb& verb, std::string& path) {
  return verb.output("-o,--output", "TRACE",
                     "Write the trace; added runs go to TRACE.1, TRACE.2, ...", path);
}

CLI::Option* add_selection(Verb& verb, std::string names, std::vector<std::string>& scenarios) {
  return verb.option(std::move(names), "NAME", "Run this scenario only (default: all)", scenarios);
}

void add_strategy_options(Verb& verb, wal::Request& request) {
  repeatable(verb.parsed_option(
      "--set", "KEY=VALUE",
      "Choose the strategy; a list begins with the default:\n" + wal::key_summary(),
      [&request](const std::string& text) { wal::set(request.strategy, text); }));
  verb.parsed_option(
      "--workload", "STEPS",
      "What the writer does, as in 'commit:600@page-100 prepare:200 checkpoint'",
      [&request](const std::string& text) { request.workload = wal::parse_workload(text); });
}

void add_preemptions_option(Verb& verb, wal::Request& request) {
  constexpr std::uint64_t kMaxPreemptions = 100;
  verb.option("--preemptions", "N", "Explore every interleaving with up to this many (default: 2)",
              request.preemptions)
      ->check(within(0, kMaxPreemptions));
}

void add_schedule_option(Verb& verb, wal::Request& request, std::string help) {
  verb.parsed_option("--schedule", "POINTS", std::move(help), [&request](const std::string& text) {
    request.schedule = wal::parse_schedule(text);
  });
}

}  // namespace walcrash::cli
