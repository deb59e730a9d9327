#include "walcrash/postgres/fuzz/trial.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/postgres/scenarios.h"

namespace walcrash::postgres {

Script script_for(const FuzzInput& input, const std::string& file) {
  Script script = parse_script({Sql{file, script_of(input)}});
  script.cover = result::Rung::kPlug;
  const std::vector<std::string> words = options_of(input);
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto value = [&] {
      if (word + 1 == words.end()) fail("an input's {} has no value", *word);
      return *++word;
    };
    if (*word == "--standby") {
      script.standby = true;
    } else if (*word == "--separate-wal") {
      script.separate_wal = true;
    } else if (*word == "--set") {
      script.assignments.push_back(value());
    } else {
      const auto settings = scenario::all_settings();
      const scenario::Setting& setting =
          settings[choose("option", *word, settings, &scenario::Setting::option)];
      if (setting.group != scenario::Setting::Group::kFaults && *word != "--cover") {
        fail("an input of the fuzzer cannot have {}", *word);
      }
      script.options.emplace_back(&setting, setting.value.empty() ? "true" : value());
    }
  }
  return script;
}

std::string facts_of(const Request& request) {
  std::string facts;
  const auto sets = [&](std::string_view start) {
    return configuration_of(request.assignments).find(start) != std::string::npos;
  };
  const scenario::Settings& settings = request.settings;
  for (const auto& [holds, fact] :
       {std::pair{sets("wal_level = "), " +level"},
        {sets("wal_level = 'minimal'"), " +minimal"},
        {sets("wal_level = 'logical'"), " +logical"},
        {request.standby, " +standby"},
        {settings.cover_given, " +cover"},
        {settings.races || settings.each_fault || disturbs(settings.recording.faults),
         " +disturbed"}}) {
    if (holds) facts += fact;
  }
  return facts;
}

std::string options_text(const Request& request, const FuzzInput& input) {
  std::vector<std::string> words = options_of(input);
  if (!request.settings.cover_given && std::ranges::count(words, "--cover") == 0) {
    words.insert(words.end(), {"--cover", "plug"});
  }
  for (const std::string& assignment : request.assignments) {
    words.insert(words.end(), {"--set", assignment});
  }
  for (const std::string& option : request.initdb) words.push_back("--initdb=" + option);
  if (request.standby) words.emplace_back("--standby");
  if (request.separate_wal) words.emplace_back("--separate-wal");
  for (const auto& [option, value] : request.settings.given) {
    if (option == "--time-limit" || option == "--jobs" || option == "--keep") continue;
    words.emplace_back(option);
    const auto setting =
        std::ranges::find(scenario::all_settings(), option, &scenario::Setting::option);
    if (!setting->value.empty()) words.push_back(value);
  }
  std::ranges::transform(words, words.begin(), shell_quote);
  return fmt::to_string(fmt::join(words, " "));
}

const result::Finding* FuzzTrial::finding(
    const std::function<bool(const std::string&)>& wanted) const {
  for (const result::Result& result : outcome.results) {
    for (const result::Finding& one : result.violations) {
      if (!one.accepted && wanted(one.cause)) return &one;
    }
  }
  return nullptr;
}

FuzzTrial try_script(const Request& request, Script script, Cluster& cluster, double seconds,
                     bool repair) {
  FuzzTrial trial;
  apply(request, script);
  scenario::Scenario made = scenario_of(script, {}, cluster, request.settings);
  made.settings.time_limit = seconds;
  made.settings.search.repair &= repair;
  made.settings.search.keep_going = false;
  if (!repair) made.settings.confirm.reset();
  // Which calls an input makes is not known beforehand.
  trace::FaultPlan& plan = made.settings.recording.faults;
  for (trace::Fault& fault : plan.faults) fault.required = false;
  plan.disk_must_fill = false;
  made.on_recording = [&](const trace::Trace& trace, scenario::Calls calls) {
    trial.reach.merge(reach_of(trace, calls));
  };
  trial.outcome = scenario::run(made);
  return trial;
}

}  // namespace walcrash::postgres
