#include "walcrash/postgres/scenarios.h"

#include <array>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/postgres/driver/driver.h"
#include "walcrash/postgres/known.h"
#include "walcrash/postgres/live.h"
#include "walcrash/postgres/oracle/oracle.h"
#include "walcrash/postgres/promise.h"
#include "walcrash/postgres/races.h"

namespace walcrash::postgres {
namespace {

using scenario::Scenario;

// What a starting server deletes unread.
constexpr std::array kIgnored{"pg_internal.init*", "pg_stat_tmp/*", "pg_dynshmem/*", "pg_notify/*"};

// Beside one for each script; as in cluster.sh.
constexpr std::size_t kConnections = 16;

// A check reads every table of the set-up, twice.
constexpr double kCheckSeconds = 300;
// For the set-up and the recording, however short the search is to be.
constexpr double kLeastSeconds = 600;

bool sets(const Script& script, std::string_view assignment) {
  return configuration_of(script.assignments).find(configuration_line(assignment)) !=
         std::string::npos;
}

std::string word_if(bool wanted, std::string_view word) {
  return wanted ? fmt::format(" {}", word) : "";
}

std::string given_commit(const result::Tested& tested) {
  constexpr std::string_view kStart = "synchronous_commit=";
  const auto given = std::ranges::find_if(
      tested.settings, [&](const std::string& setting) { return setting.starts_with(kStart); });
  return given == tested.settings.end() ? "" : given->substr(kStart.size());
}

// Returns their folder.
std::string write_files(const Script& script, const Sql& setup, Cluster& cluster) {
  const std::string folder = cluster.new_folder();
  const auto write = [&](std::string_view part, std::size_t number, const Sql& sql) {
    write_file(file_of(folder, part, number), sql.text);
    write_file(file_of(folder, part, number) + ".name", sql.file);
  };
  write("setup", 0, setup);
  for (std::size_t i = 0; i < script.parts.size(); ++i) {
    write("setup", i + 1, script.parts[i].setup);
    write("script", i + 1, script.parts[i].recorded);
  }
  write_file(folder + "/scripts", std::to_string(script.parts.size()));
  std::string implied;
  if (script.parts.size() > 1) {
    implied +=
        configuration_line(fmt::format("max_connections={}", kConnections + script.parts.size()));
  }
  if (sets(script, "wal_level=minimal")) implied += configuration_line("max_wal_senders=0");
  // A promotion has more to do when the WAL is archived.
  if (script.standby) {
    implied += configuration_line("archive_mode=on") + configuration_line("archive_command=true");
  }
  write_file(folder + "/settings.conf", implied + configuration_of(script.assignments));
  return folder;
}

scenario::Settings settings_of(const Script& script, const Sql& setup, Cluster& cluster,
                               scenario::Settings settings) {
  for (const auto& [setting, value] : script.options) setting->take(settings, value);
  if (settings.models.empty()) settings.models = {script.model};
  if (!settings.cover_given) settings.search.cover = script.cover;
  // With every write in flight, trying repairs takes minutes, and the only sensible one is known.
  if (sets(script, "fsync=off")) settings.search.repair = false;

  settings.tested = cluster.tested(script.assignments);
  if (script.standby) settings.tested.settings.emplace_back("--standby");
  if (script.separate_wal) settings.tested.settings.emplace_back("--separate-wal");

  record::Options& recording = settings.recording;
  const std::string folder = write_files(script, setup, cluster);
  if (!script.receivewal && script.tool.empty()) settings.windows = window_policy(folder);
  boost::system::error_code gone;
  recording.environment = cluster.environment();
  recording.environment.insert(
      recording.environment.end(),
      {"WALCRASH_PG_SCENARIO=" + folder,
       "WALCRASH_PG_CWD=" + boost::filesystem::current_path(gone).string(),
       "WALCRASH_PG_COMMIT=" + given_commit(settings.tested),
       fmt::format("WALCRASH_PG_FAULTS={}", has_faults(settings) ? "1" : "")});
  recording.ignore.insert(recording.ignore.end(), script.ignore.begin(), script.ignore.end());
  settings.commands.environment = cluster.environment();
  settings.commands.environment.insert(
      settings.commands.environment.end(),
      {"WALCRASH_PG_SCENARIO=" + folder, "WALCRASH_PG_MEMORY=" + folder});
  settings.commands.timeout_seconds = kCheckSeconds;
  settings.commands.trusted = true;
  return settings;
}

void run_with(Scenario& scenario, std::string_view workload, std::string_view check) {
  scenario.settings.recording.command = {"sh", "-c", Cluster::command(workload)};
  scenario.settings.commands.checks = {Cluster::command(check)};
}

void judge_with(Scenario& scenario, const std::shared_ptr<Digests>& digests,
                const OracleOptions& options) {
  scenario.settings.adapt_checks = [digests, options](search::Checks commands) {
    return with_oracle(std::move(commands), digests, options);
  };
}

// The search knows only marks. The server's own, and the exit, promise what the last statement did.
void put_in_terms_of_sql(result::Finding& finding, scenario::Calls calls) {
  for (const result::Call& call : calls.first(finding.calls_before)) {
    if (is_promise_of_sql(call)) finding.last_promise = call;
  }
  const auto is_about_file_names = [](const std::string& hint) {
    return hint.find("usual pattern") != std::string::npos;
  };
  if (finding.bad_call && finding.bad_call->path.starts_with("pg_wal/"))
    std::erase_if(finding.hints, is_about_file_names);
  if (!finding.lost.empty()) return;
  finding.hints = {
      "Nothing is lost here, so no sync can help: recovery gets this state wrong, or the WAL was "
      "never written."};
}

void unify(const Scenario& /*scenario*/, scenario::Outcome& outcome) {
  for (result::Result& result : outcome.results) {
    unify_known_faults(result);
    for (result::Finding& finding : result.violations) put_in_terms_of_sql(finding, *result.calls);
  }
}

void state_scope(const Script& script, const Digests& digests, result::Result& result) {
  if (!script.lock_file) {
    result.scope.notes.emplace_back(
        "A crash before the server has synced postmaster.pid is left to the scenario `startup`.");
  }
  if (script.parts.size() > 1) {
    result.scope.notes.emplace_back(
        "A statement that ends while another runs promises only the WAL that was synced by then.");
  }
  for (const std::string& index : digests.unjudged()) {
    result::add_limit(
        result,
        {.text = fmt::format("In {} has no search by which to compare it with its table.", index)});
  }
}

// An included file may use it too.
bool may_use_spare(const std::string& sql) {
  return std::ranges::any_of(std::array{"spare_dir", "\\i ", "\\i\t", "\\ir", "\\include"},
                             [&](const char* word) { return sql.find(word) != std::string::npos; });
}

// See common.sh. Returns the words for setup.sh.
std::string add_directories(const Script& script, bool spare, record::Options& recording) {
  recording.directories = {"data"};
  const auto add = [&](const char* folder, const char* name) {
    recording.directories.emplace_back(folder);
    recording.names.emplace_back(name);
  };
  if (spare) add("spare", "spare_dir");
  if (script.separate_wal) add("wal", "pg_wal");
  return word_if(spare, "spare") + word_if(script.separate_wal, "separate-wal");
}

void add_server(const Script& script, const Sql& setup, const Cluster& cluster,
                Scenario& scenario) {
  const std::string sql = setup.text + script.text();
  // A database that allows no connections needs no check.
  const bool uses_template = has_word(sql, "template1");
  scenario.setup = Cluster::command(
      "setup.sh" + word_if(script.keep_wal, "keep-wal") + word_if(script.standby, "standby") +
      word_if(!uses_template, "close-template") +
      add_directories(script, may_use_spare(sql), scenario.settings.recording));
  const std::string workload =
      "workload.sh" + word_if(script.standby, "standby") + word_if(script.shut_down, "shut-down");
  const char* depth = script.go_on ? "check.sh go-on" : "check.sh verify";
  run_with(scenario, workload, scenario.settings.search.crashes > 1 ? "check.sh look" : depth);
  std::vector<std::string>& ignore = scenario.settings.recording.ignore;
  ignore.insert(ignore.end(), kIgnored.begin(), kIgnored.end());

  Evidence of_any_run;
  if (script.standby) {
    of_any_run.sights = {{"the standby stopped before it was promoted",
                          {fmt::format("mark \"{}\"", literal_glob(kPromoted))}}};
  }
  scenario.missed = [of_any_run, own = script.evidence](scenario::Calls calls) {
    const std::optional<scenario::Miss> miss = missed(of_any_run, calls);
    return miss ? miss : missed(own, calls);
  };

  const std::string folder = cluster.last_folder();
  const auto digests = std::make_shared<Digests>(folder);
  OracleOptions options{
      .home = cluster.home(), .standby = script.standby, .lock_file = script.lock_file};
  judge_with(scenario, digests, options);
  scenario.clean_up = [digests, folder] {
    digests->clear();
    remove_tree(folder);
  };
  options.recording = Recording::kLive;
  scenario.finish = [=](const Scenario& first, scenario::Outcome& outcome) {
    unify(first, outcome);
    for (result::Result& result : outcome.results) state_scope(script, *digests, result);
    const bool consistency = has_little_wal(outcome.calls);
    Scenario live = first;
    live.missed = [of_any_run](scenario::Calls calls) { return missed(of_any_run, calls); };
    live.finish = unify;
    live.on_recording = nullptr;
    live.clean_up = nullptr;
    run_with(live, workload + " live" + word_if(consistency, "consistency"),
             consistency ? "check.sh verify" : "check.sh read");
    // No two promises leave the same commit log, so no large table would be recognised.
    std::erase(live.settings.commands.environment, "WALCRASH_PG_MEMORY=" + folder);
    judge_with(live, digests, options);
    add_live_recording(std::move(live), consistency, outcome);
  };
}

}  // namespace

bool has_faults(const scenario::Settings& settings) {
  return settings.each_fault || disturbs(settings.recording.faults);
}

std::vector<std::string> scenario_names() {
  std::vector<std::string> names;
  for (const Script& script : built_in_scripts()) names.push_back(script.name);
  return names;
}

Scenario scenario_of(const Script& script, const Sql& setup, Cluster& cluster,
                     const scenario::Settings& base) {
  Scenario scenario{.name = script.name, .settings = settings_of(script, setup, cluster, base)};
  scenario.known = known_fault;
  scenario.least_seconds = kLeastSeconds;
  if (!script.tool.empty()) {
    scenario.setup = Cluster::command("tool.sh setup " + script.tool);
    run_with(scenario, "tool.sh run " + script.tool, "tool.sh check " + script.tool);
    scenario.finish = unify;
    return scenario;
  }
  if (!script.receivewal) {
    add_server(script, setup, cluster, scenario);
    return scenario;
  }
  scenario.service = Cluster::command("primary.sh");
  scenario.setup = Cluster::command("receivewal-setup.sh");
  run_with(scenario, "receivewal.sh", "receivewal-check.sh");
  scenario.missed = [evidence = script.evidence](scenario::Calls calls) {
    return missed(evidence, calls);
  };
  scenario.finish = unify;
  return scenario;
}

}  // namespace walcrash::postgres
