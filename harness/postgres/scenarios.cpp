#include "walcrash/postgres/scenarios.h"

#include <array>

#include <fmt/core.h>

#include "walcrash/postgres/evidence.h"
#include "walcrash/postgres/known.h"

namespace walcrash::postgres {
namespace {

// The workload is the script of the scenario's name.
struct Entry {
  std::string_view name;
  std::string_view setup;
  std::optional<scenario::Miss> (*missed)(scenario::Calls) = nullptr;
  std::optional<std::string> (*known)(scenario::Calls, const result::Finding&) = nullptr;
  std::string_view check = "check.sh";
  std::string_view service;
};

constexpr std::array kEntries{
    Entry{"commits", "setup.sh", missed_commits},
    Entry{"segments", "setup.sh nearly-full", missed_creation},
    Entry{"recycle", "setup.sh old-segments 6", missed_recycling},
    Entry{"recycle-race", "setup.sh old-segments 1", missed_window, known_recycling_race},
    Entry{"twophase", "setup.sh", missed_state_files, known_wrong_epoch},
    Entry{"twophase-file", "setup.sh", missed_straddler, known_torn_state_file},
    Entry{"receivewal", "receivewal-setup.sh", missed_padding, known_short_partial,
          "receivewal-check.sh", "primary.sh"},
};

// The lock file, and what the server throws away when it starts after a crash.
constexpr std::array kIgnored{"postmaster.*",  "pg_internal.init*", "pg_stat/*",
                              "pg_stat_tmp/*", "pg_dynshmem/*",     "pg_notify/*"};

scenario::Scenario scenario_of(const Entry& entry, const Cluster& cluster,
                               const scenario::Settings& base) {
  scenario::Scenario scenario{.name = std::string(entry.name),
                              .setup = Cluster::command(entry.setup),
                              .settings = base,
                              .missed = entry.missed,
                              .known = entry.known};
  record::Options& recording = scenario.settings.recording;
  recording.command = {"sh", "-c", Cluster::command(fmt::format("{}.sh", entry.name))};
  recording.environment = cluster.environment();
  const bool faults =
      base.each_fault || base.recording.faults.disk_full || !base.recording.faults.faults.empty();
  recording.environment.push_back(fmt::format("WALCRASH_PG_FAULTS={}", faults ? "1" : ""));
  if (entry.service.empty()) {
    recording.ignore.insert(recording.ignore.end(), kIgnored.begin(), kIgnored.end());
  } else {
    scenario.service = Cluster::command(entry.service);
  }

  check::Commands& commands = scenario.settings.commands;
  commands.checks = {Cluster::command(entry.check)};
  commands.environment = cluster.environment();
  commands.environment.push_back(fmt::format("WALCRASH_PG_CRASHES={}", base.search.crashes));
  return scenario;
}

}  // namespace

std::vector<std::string> scenario_names() {
  std::vector<std::string> names;
  names.reserve(kEntries.size());
  for (const Entry& entry : kEntries) names.emplace_back(entry.name);
  return names;
}

std::vector<scenario::Scenario> scenarios(const Cluster& cluster, const scenario::Settings& base) {
  std::vector<scenario::Scenario> all;
  all.reserve(kEntries.size());
  for (const Entry& entry : kEntries) all.push_back(scenario_of(entry, cluster, base));
  return all;
}

}  // namespace walcrash::postgres
