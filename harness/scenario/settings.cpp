#include "walcrash/scenario/settings.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <csignal>
#include <cstring>
#include <utility>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/text.h"
#include "walcrash/result/standing.h"

namespace walcrash::scenario {
namespace {

using Group = Setting::Group;
using Value = const std::string&;

constexpr unsigned kMostJobs = 1024;
constexpr unsigned kMostLosses = 1'000'000;
constexpr std::size_t kLargestItemFile = std::size_t{64} << 20U;
constexpr std::size_t kLongestItem = 65536;  // it must fit into a variable of the environment
constexpr bool kOnce = false;
constexpr bool kRepeatable = true;

unsigned small_number(Value text, unsigned least, unsigned most) {
  return static_cast<unsigned>(whole_number(text, least, most));
}

std::string not_blank(Value text, std::string_view what) {
  if (trim(text).empty()) fail("{} is empty", what);
  return text;
}

void take_directory(Settings& settings, Value path) {
  if (path.empty()) fail("the directory's name is empty");
  settings.recording.directories.push_back(path);
}

template <trace::Fault::Kind kKind>
void take_fault(Settings& settings, Value text) {
  settings.recording.faults.faults.push_back(trace::parse_fault(kKind, text));
}

void take_faults(Settings& settings, Value text) {
  if (text != "each") fail("the only value is 'each', not '{}'", text);
  settings.each_fault = true;
}

void take_observer(Settings& settings, Value command) {
  if (settings.commands.observe) fail("there can be only one observer; join the commands with &&");
  settings.commands.observe = not_blank(command, "the command");
}

// Without the blanks that editors leave around a line, where nobody sees them.
std::string_view visible_part(std::string_view line) {
  // Also a no-break space, a zero-width space, and the byte order mark of a file that was appended.
  constexpr std::array<std::string_view, 5> kBlanks{" ", "\t", "\xc2\xa0", "\xe2\x80\x8b",
                                                    "\xef\xbb\xbf"};
  for (std::size_t before = 0; before != line.size();) {
    before = line.size();
    for (const std::string_view blank : kBlanks) {
      if (line.starts_with(blank)) line.remove_prefix(blank.size());
      if (line.ends_with(blank)) line.remove_suffix(blank.size());
    }
  }
  return line;
}

void take_items(Settings& settings, Value path) {
  if (settings.commands.items) fail("there can be only one file of items; join the files");
  std::string text = read_file(path, kLargestItemFile);
  if (text.find('\0') != std::string::npos) fail("{} holds a NUL byte; save it as UTF-8", path);
  std::vector<std::string> items;
  std::ranges::replace(text, '\r', '\n');
  for (const std::string_view line : lines_of(text)) {
    const std::string_view item = visible_part(line);
    if (item.size() > kLongestItem)
      fail("item {} of {} is longer than {} bytes; give one item a line", items.size() + 1, path,
           kLongestItem);
    if (!item.empty()) items.emplace_back(item);
  }
  if (items.empty()) fail("{} is empty, so nothing would be checked; give one item a line", path);
  settings.commands.items = std::move(items);
}

void take_sector(Settings& settings, Value text) {
  const std::uint64_t bytes = parse_number(text).value_or(0);
  if (!std::has_single_bit(bytes) || bytes > sim::kBlockSize) {
    fail("'{}' is not a power of two from 1 to {}", text, sim::kBlockSize);
  }
  settings.search.sector = static_cast<std::uint32_t>(bytes);
}

void take_cover(Settings& settings, Value text) {
  const result::Rung rung = result::rung_named(text).value_or(result::Rung::kNone);
  if (rung == result::Rung::kNone) fail("'{}' is not plug, edges or all", text);
  settings.search.cover = rung;
  settings.cover_given = true;
}

void take_accepted(Settings& settings, Value text) {
  const std::size_t equals = text.find('=');
  settings.search.accepted[not_blank(text.substr(0, equals), "the fingerprint")] =
      equals == std::string::npos ? "no reason was given" : text.substr(equals + 1);
}

// Made now, so that a night's work does not end in a typing error.
void take_keep(Settings& settings, Value folder) {
  boost::system::error_code error;
  settings.keep = boost::filesystem::absolute(not_blank(folder, "the folder's name")).string();
  boost::filesystem::create_directories(settings.keep, error);
  if (error) fail("cannot make {}: {}", folder, error.message());
  if (::access(settings.keep.c_str(), W_OK | X_OK) != 0) fail_errno("cannot write in {}", folder);
}

void take_stop_signal(Settings& settings, Value name) {
  for (const int signal : {SIGTERM, SIGINT, SIGQUIT, SIGHUP, SIGKILL}) {
    const std::string known = ::sigabbrev_np(signal);
    if (name != known && name != "SIG" + known) continue;
    settings.recording.server.stop_signal = signal;
    return;
  }
  fail("'{}' is not TERM, INT, QUIT, HUP or KILL", name);
}

constexpr std::array kSettings{
    Setting{Group::kWorkload, "--dir", "dir", "DIR", kRepeatable,
            "A directory under test; each is a filesystem of its own", take_directory},
    Setting{Group::kChecker, "--check", "check", "CMD", kRepeatable,
            "Runs in each crash state; exit 0 means that the state is good",
            [](Settings& s, Value v) { s.commands.checks.push_back(not_blank(v, "the command")); }},
    Setting{Group::kChecker, "--observe", "observe", "CMD", kOnce,
            "Must print what it prints at the last promise or at the next", take_observer},
    Setting{Group::kChecker, "--allow-rollback", "allow_rollback", "", kOnce,
            "With --observe, accept the output of any earlier promise too",
            [](Settings& s, Value) { s.commands.allow_rollback = true; }},
    Setting{Group::kChecker, "--each", "each", "FILE", kOnce,
            "One check for each line of FILE, given as $WALCRASH_ITEM", take_items},
    Setting{Group::kChecker, "--check-timeout", "check_timeout", "SECONDS", kOnce,
            "A checker that runs longer has hung (default: 60)",
            [](Settings& s, Value v) { s.commands.timeout_seconds = seconds(v); }},
    Setting{Group::kServer, "--server", "server", "CMD", kOnce,
            "Starts a server on $WALCRASH_PORT, or in $WALCRASH_SOCKET_DIR",
            [](Settings& s, Value v) { s.recording.server.command = not_blank(v, "the command"); }},
    Setting{Group::kServer, "--ready", "ready", "CMD", kOnce,
            "Exits 0 once the server takes requests",
            [](Settings& s, Value v) { s.recording.server.ready = not_blank(v, "the command"); }},
    Setting{Group::kServer, "--stop-signal", "stop_signal", "SIGNAL", kOnce,
            "Stops the server: TERM (the default), INT, QUIT, HUP or KILL", take_stop_signal},
    Setting{Group::kServer, "--server-timeout", "server_timeout", "SECONDS", kOnce,
            "For the server to get ready, and to stop (default: 60)",
            [](Settings& s, Value v) { s.recording.server.timeout_seconds = seconds(v); }},
    Setting{Group::kSetup, "--server-setup", "server_setup", "CMD", kOnce,
            "Runs beside the server before the workload, unrecorded",
            [](Settings& s, Value v) { s.server_setup = not_blank(v, "the command"); }},
    Setting{Group::kUser, "--user", "user", "NAME", kOnce, "Whom root runs all commands as",
            [](Settings& s, Value v) { s.user = not_blank(v, "the name"); }},
    Setting{Group::kModels, "--model", "models", "MODEL", kRepeatable,
            "A model's name, a model file, or 'all' (default: linux)",
            [](Settings& s, Value v) { s.models.push_back(v); }},
    Setting{Group::kIgnore, "--ignore", "ignore", "GLOB", kRepeatable,
            "Paths that stay as they were at the start",
            [](Settings& s, Value v) { s.recording.ignore.push_back(not_blank(v, "the glob")); }},
    Setting{Group::kEffort, "--cover", "cover", "plug|edges|all", kOnce,
            "The crash states to check; only all of them make a proof (default: all)", take_cover},
    Setting{Group::kSearch, "--sector", "sector", "BYTES", kOnce,
            "Prove for tears of this size (default: prove 4096, try 512)", take_sector},
    Setting{Group::kSearch, "--bound", "bound", "K", kOnce,
            "Past edges, try only states with up to K losses",
            [](Settings& s, Value v) { s.search.bound = small_number(v, 0, kMostLosses); }},
    Setting{Group::kSearch, "--no-prune", "no_prune", "", kOnce,
            "Check every state, whatever the checker reads",
            [](Settings& s, Value) { s.search.prune = false; }},
    Setting{Group::kSearch, "--keep-going", "keep_going", "", kOnce,
            "Go on after the first finding",
            [](Settings& s, Value) { s.search.keep_going = true; }},
    Setting{Group::kSearch, "--accept", "accept", "FINGERPRINT[=WHY]", kRepeatable,
            "A known finding: report it, but fail only for others", take_accepted},
    Setting{Group::kSearch, "--crashes", "crashes", "1|2", kOnce,
            "With 2, the checker's recovery is crashed in turn",
            [](Settings& s, Value v) { s.search.crashes = small_number(v, 1, 2); }},
    Setting{Group::kEffort, "--time-limit", "time_limit", "SECONDS", kOnce,
            "For the whole search; then the verdict is bounded (default: 600)",
            [](Settings& s, Value v) { s.time_limit = seconds(v); }},
    Setting{Group::kEffort, "--jobs", "jobs", "N", kOnce,
            "Checkers to run at once (default: one for each core)",
            [](Settings& s, Value v) { s.search.jobs = small_number(v, 1, kMostJobs); }},
    Setting{Group::kFindings, "--keep", "", "DIR", kOnce,
            "Keep each finding's trace there, for commands that work from that folder", take_keep},
    Setting{Group::kFindings, "--confirm", "confirm", "FS", kOnce,
            "Try each finding on a real filesystem, as `walcrash confirm` does; needs root",
            [](Settings& s, Value v) { s.confirm = conform::filesystem_named(v); }},
    Setting{Group::kFaults, "--fail", "fail", "CALL:GLOB:ERRNO[:NTH]", kRepeatable,
            "Make a call fail", take_fault<trace::Fault::Kind::kFail>},
    Setting{Group::kFaults, "--short", "short", "CALL:GLOB:BYTES[:NTH]", kRepeatable,
            "Cut a write short", take_fault<trace::Fault::Kind::kShort>},
    Setting{Group::kFaults, "--kill", "kill", "CALL:GLOB[:NTH]", kRepeatable,
            "Kill the process that makes a call", take_fault<trace::Fault::Kind::kKill>},
    Setting{Group::kFaults, "--delay", "delay", "CALL:GLOB:MS", kRepeatable,
            "Delay calls while other processes run", take_fault<trace::Fault::Kind::kDelay>},
    Setting{Group::kFaults, "--disk-full", "disk_full", "BYTES", kOnce,
            "The disk is full after this much new allocation",
            [](Settings& s, Value v) {
              s.recording.faults.disk_full = whole_number(v, 0, trace::Range::kNoEnd);
            }},
    Setting{Group::kFaults, "--faults", "faults", "each", kOnce,
            "Run again for each call site and each fault that it could meet", take_faults},
    Setting{Group::kFaults, "--races", "races", "", kOnce,
            "Run again with each call site held while the other threads go on",
            [](Settings& s, Value) { s.races = true; }},
};

}  // namespace

explore::Options search_from_now(const Settings& settings) {
  explore::Options options = settings.search;
  options.deadline = options.deadline.or_sooner(Deadline::after(settings.time_limit));
  return options;
}

void require_whole_server(const Settings& settings) {
  const record::Server& server = settings.recording.server;
  if (server && server.ready.empty())
    fail("--server needs --ready, a command that exits 0 once the server takes requests");
  if (server) return;
  if (!server.ready.empty()) fail("--ready needs --server");
  if (server.stop_signal) fail("--stop-signal needs --server");
  if (server.timeout_seconds) fail("--server-timeout needs --server");
  if (!settings.server_setup.empty()) fail("--server-setup needs --server");
}

void prefer_command_line(Settings& settings) {
  bool has_models = false;
  for (const auto& [option, value] : settings.given) {
    const Setting& setting = *std::ranges::find(kSettings, option, &Setting::option);
    if (setting.group == Group::kModels && !std::exchange(has_models, true))
      settings.models.clear();
    // To the other lists, keys only add.
    if (!setting.repeatable || setting.group == Group::kModels) setting.take(settings, value);
  }
}

void warn_of_unused_acceptances(const Settings& settings, std::span<result::Result> results) {
  // Other shards may meet the finding, and a search ends at a new one.
  if (results.empty() || settings.search.shard ||
      result::worst_past_accepted(results) == result::Verdict::kViolation)
    return;
  std::map<std::string, std::string> unused = settings.search.accepted;
  for (const result::Result& result : results) {
    for (const result::Finding& finding : result.violations) unused.erase(finding.fingerprint);
  }
  for (const auto& [fingerprint, reason] : unused) {
    results.front().scope.warnings.push_back(
        fmt::format("No finding had the accepted fingerprint {}.", fingerprint));
  }
}

std::span<const Setting> all_settings() {
  return kSettings;
}

double seconds(std::string_view text) {
  const double value = parse_number<double>(text).value_or(0);
  if (!std::isfinite(value) || value <= 0) fail("'{}' is not a number of seconds above 0", text);
  return value;
}

}  // namespace walcrash::scenario
