// Every option of `walcrash run`: as plain values, and as one table that both the command line and
// the keys of a suite file are read through.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/base/parallel.h"
#include "walcrash/check/command.h"
#include "walcrash/conform/filesystem.h"
#include "walcrash/explore/prover.h"
#include "walcrash/record/record.h"
#include "walcrash/scenario/windows.h"

namespace walcrash::scenario {

struct Settings {
  record::Options recording;
  bool each_fault = false;  // --faults each
  bool races = false;
  WindowPolicy windows;
  std::string server_setup;  // for sh: runs beside the server, before the first recording
  std::string user;          // for root to become; empty to stay
  std::string
      own_directory;  // a ScratchDir's path, if the directory under test is meant to lie in it

  // The pipeline fills `recording` and `server`.
  check::Commands commands;
  // For a built-in scenario whose commands do only part of the judging.
  std::function<search::Checks(search::Checks)> adapt_checks;

  std::vector<std::string> models;  // for model::load_all
  // The pipeline brings `deadline` forward to the time limit.
  explore::Options search{.jobs = usable_cores()};
  bool cover_given = false;  // if not, a built-in scenario has a rung of its own
  double time_limit = 600;   // seconds for all that follows the first recording

  result::Tested tested;                       // but for walcrash's own version
  Deadline recorded_by;                        // for the setups and the first recording
  std::optional<conform::Filesystem> confirm;  // on which to try each finding
  std::string image;                           // for that; empty for a name of the finding's
  std::string keep;                            // a folder for the findings' traces

  // Each option of the command line with its value, for `prefer_command_line`.
  std::vector<std::pair<std::string_view, std::string>> given;

  bool has(std::string_view option) const {
    return std::ranges::any_of(given, [&](const auto& one) { return one.first == option; });
  }
};

// Throws Error if an option of the server is there without one that it needs.
void require_whole_server(const Settings& settings);

// Gives the command line's options their values again, where a suite's keys have replaced them.
void prefer_command_line(Settings& settings);

// Adds a warning to the first result for each accepted fingerprint that no finding has.
void warn_of_unused_acceptances(const Settings& settings, std::span<result::Result> results);

// `settings.search`, with the time limit running from now.
explore::Options search_from_now(const Settings& settings);

struct Setting {
  enum class Group : std::uint8_t {
    kWorkload,  // --dir
    kIgnore,    // --ignore
    kFaults,    // --fail, --short, --disk-full, --kill, --delay, --faults, --races
    kChecker,   // --check, --observe, --allow-rollback, --each, --check-timeout
    kServer,    // --server, --ready, --stop-signal, --server-timeout
    kSetup,     // --server-setup
    kUser,      // --user
    kModels,    // --model
    kSearch,    // --sector, --bound, --no-prune, --keep-going, --accept, --crashes
    kEffort,    // --cover, --time-limit, --jobs
    kFindings,  // --keep, --confirm
  };

  Group group = Group::kSearch;
  std::string_view option;  // as in "--time-limit"
  std::string_view key;     // as in "time_limit"; empty if a suite has none
  std::string_view value;   // the value's name, as in "SECONDS"; empty for a flag
  bool repeatable = false;
  std::string_view help;
  // Takes one value, as text; a flag is turned on by any. Throws an Error that says what is wrong
  // with the value: the caller adds where it stood.
  void (*take)(Settings& settings, const std::string& value) = nullptr;
};

std::span<const Setting> all_settings();

// For other options that take a time. It throws Error as Setting::take does.
double seconds(std::string_view text);

}  // namespace walcrash::scenario
