#include "walcrash/scenario/trace_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/text.h"
#include "walcrash/model/model.h"
#include "walcrash/scenario/directory_under_test.h"
#include "walcrash/trace/file.h"

namespace walcrash::scenario {
namespace {

namespace fs = boost::filesystem;

constexpr std::size_t kOlderTracesKept = 9;
constexpr std::size_t kNameDigits = 12;
constexpr std::string_view kExtension = ".trace";

fs::path path_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value == '/' ? value : "";
}

bool is_under_any(std::span<const std::string> directories, const std::string& path) {
  return std::ranges::any_of(directories, [&](const auto& top) { return lies_under(top, path); });
}

// A trace holds the user's data, so the folder is private.
fs::path make_cache_folder(std::span<const std::string> directories) {
  fs::path cache = path_in("XDG_CACHE_HOME");
  if (cache.empty() && path_in("HOME").empty()) fail("neither XDG_CACHE_HOME nor HOME is set");
  if (cache.empty()) cache = path_in("HOME") / ".cache";
  const fs::path folder = cache / "walcrash";
  if (is_under_any(directories, folder.string())) {
    fail("{} lies under the directory under test", folder.string());
  }
  // A TMPDIR of the user's own is one that is to be left empty.
  const std::string scratch = path_in("TMPDIR").string();
  if (!lies_under(scratch, "/tmp") && lies_under(scratch, folder.string())) {
    fail("{} lies under TMPDIR", folder.string());
  }
  boost::system::error_code ignored;
  fs::create_directories(cache, ignored);
  if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) {
    fail_errno("cannot make {}", folder.string());
  }
  return folder;
}

// Users may keep files of their own there.
bool is_cache_name(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == kNameDigits &&
         name.substr(kNameDigits) == kExtension;
}

void keep_newest(const fs::path& folder, std::size_t count) {
  std::vector<std::tuple<std::int64_t, std::int64_t, fs::path>> traces;
  for (const std::string& name : list_directory(folder.string())) {
    struct stat status{};
    if (is_cache_name(name) && ::stat((folder / name).c_str(), &status) == 0) {
      traces.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, folder / name);
    }
  }
  boost::system::error_code error;
  std::ranges::sort(traces, std::greater{});
  for (std::size_t i = count; i < traces.size(); ++i) fs::remove(std::get<2>(traces[i]), error);
}

void save(const trace::Trace& trace, const std::string& path) {
  OutputFile file(path);
  trace::save(trace, file);
}

// The user did not name this path, so it may only hold an added run of an earlier command.
bool may_hold_added_run(const std::string& path, const trace::Recording& recording) {
  boost::system::error_code error;
  const fs::file_status status = fs::symlink_status(path, error);
  if (!fs::is_regular_file(status)) return !fs::exists(status);
  try {
    const trace::Recording old = trace::load(path).recording;
    // The built-in log has no command, and its runs may differ in their interleaving alone.
    return old.directory == recording.directory && (!old.faults.empty() || old.command.empty());
  } catch (const Error&) {
    throw_if_interrupted();
    return false;
  }
}

// The value of --model that gives the model of this name, from any current directory.
std::string model_argument(const std::string& name, const std::vector<std::string>& arguments) {
  const std::vector<std::string> builtin = model::builtin_names();
  for (const std::string& argument : arguments) {
    if (argument == "all" || std::ranges::count(builtin, argument) > 0) continue;
    if (model::load(argument).name == name) return fs::absolute(argument).string();
  }
  return name;
}

}  // namespace

std::string cache_folder() {
  return make_cache_folder({}).string();
}

sim::TracePtr load_trace(const std::string& path) {
  return std::make_shared<const trace::Trace>(trace::load(path));
}

void add_replay_commands(result::Result& result, const std::string& trace_path,
                         const Settings& settings) {
  if (result.violations.empty()) return;
  const std::string trace = fs::absolute(trace_path).string();
  const std::string model = model_argument(result.model, settings.models);
  const bool in_the_way = is_under_any(settings.recording.directories, ".");
  for (result::Finding& finding : result.violations) {
    const std::uint64_t tag = hash_bytes(trace + model + finding.state) >> 40U;
    finding.replay = fmt::format("walcrash replay {} --model {} --state {} {}crash-{:06x}",
                                 shell_quote(trace), shell_quote(model), shell_quote(finding.state),
                                 in_the_way ? "\"${TMPDIR:-/tmp}\"/" : "", tag);
  }
}

TraceFiles::TraceFiles(std::string output, std::span<const std::string> directories)
    : output_(std::move(output)) {
  if (!output_.empty()) require_outside(directories, output_, "-o");
}

std::optional<std::string> TraceFiles::add(const sim::TracePtr& trace) {
  if (!trace || trace == newest_) return newest_file_;
  newest_ = trace;
  newest_file_.reset();
  if (output_.empty()) return std::nullopt;
  std::string path = output_;
  if (next_number_ > 0) {
    if (output_.starts_with("/dev/std") || output_.starts_with("/dev/fd/") ||
        !fs::is_regular_file(output_)) {
      fail("-o {} is not a file, so the added runs cannot go beside it; name a file", output_);
    }
    while (
        !may_hold_added_run(path = fmt::format("{}.{}", output_, next_number_), trace->recording))
      ++next_number_;
  }
  save(*trace, path);
  ++next_number_;
  newest_file_ = path;
  return newest_file_;
}

void TraceFiles::make_replayable(const sim::TracePtr& trace, result::Result& result,
                                 const Settings& settings) {
  add(trace);
  if (result.violations.empty()) return;
  try {
    if (!newest_file_) newest_file_ = keep_in_cache(*trace);
    add_replay_commands(result, *newest_file_, settings);
  } catch (const Error& error) {
    // The finding is worth more than its replay.
    result.violations.front().hints.push_back(
        fmt::format("To replay this state, run again with -o TRACE. The trace was not kept: {}.",
                    error.what()));
  }
}

std::string TraceFiles::keep_in_cache(const trace::Trace& trace) {
  const fs::path folder = make_cache_folder(trace.recording.directories());
  const fs::path file =
      folder / fmt::format("{:0{}x}{}", trace::digest(trace) >> 16U, kNameDigits, kExtension);
  save(trace, file.string());
  keep_newest(folder, ++cached_ + kOlderTracesKept);
  return file.string();
}

std::vector<result::ScenarioResult> replayable_results(std::span<Outcome> outcomes) {
  TraceFiles files;
  for (Outcome& outcome : outcomes) {
    for (std::size_t i = 0; i < outcome.results.size(); ++i) {
      files.make_replayable(outcome.traces[i], outcome.results[i], {.models = outcome.models});
    }
  }
  return {outcomes.begin(), outcomes.end()};
}

}  // namespace walcrash::scenario
