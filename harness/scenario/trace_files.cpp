#include "walcrash/scenario/trace_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/text.h"
#include "walcrash/scenario/commands.h"
#include "walcrash/scenario/directory_under_test.h"
#include "walcrash/trace/file.h"

namespace walcrash::scenario {
namespace {

namespace fs = boost::filesystem;

// A day, wherever it began, and the night after it.
constexpr std::int64_t kSecondsKept = std::int64_t{36} * 60 * 60;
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

void evict_old(const fs::path& folder) {
  std::vector<std::tuple<std::int64_t, std::int64_t, fs::path>> traces;
  for (const std::string& name : list_directory(folder.string())) {
    struct stat status{};
    if (is_cache_name(name) && ::stat((folder / name).c_str(), &status) == 0 &&
        status.st_mtim.tv_sec < std::time(nullptr) - kSecondsKept) {
      traces.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, folder / name);
    }
  }
  boost::system::error_code error;
  std::ranges::sort(traces, std::greater{});
  for (std::size_t i = kOlderTracesKept; i < traces.size(); ++i)
    fs::remove(std::get<2>(traces[i]), error);
}

void save(const trace::Trace& trace, const std::string& path) {
  OutputFile file(path);
  trace::save(trace, file);
}

std::string name_for(const trace::Trace& trace) {
  return fmt::format("{:0{}x}{}", trace::digest(trace) >> 16U, kNameDigits, kExtension);
}

std::string keep_in_cache(const trace::Trace& trace) {
  const fs::path folder = make_cache_folder(trace.recording.directories());
  std::string file = (folder / name_for(trace)).string();
  save(trace, file);
  evict_old(folder);
  return file;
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

}  // namespace

std::string cache_folder() {
  return make_cache_folder({}).string();
}

sim::TracePtr load_trace(const std::string& path) {
  return std::make_shared<const trace::Trace>(trace::load(path));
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
    if (!settings.keep.empty()) {
      const std::string name = name_for(*trace);
      save(*trace, settings.keep + "/" + name);
      return add_commands(result, name, settings);
    }
    if (!newest_file_) newest_file_ = keep_in_cache(*trace);
    add_commands(result, *newest_file_, settings);
  } catch (const Error& error) {
    // The finding is worth more than its replay.
    result.violations.front().hints.push_back(
        fmt::format("To replay this state, run again with -o TRACE. The trace was not kept: {}.",
                    error.what()));
  }
}

std::vector<result::ScenarioResult> replayable_results(std::span<Outcome> outcomes) {
  TraceFiles files;
  for (Outcome& outcome : outcomes) {
    for (std::size_t i = 0; i < outcome.results.size(); ++i) {
      files.make_replayable(outcome.traces[i], outcome.results[i], outcome.settings);
    }
  }
  return {outcomes.begin(), outcomes.end()};
}

}  // namespace walcrash::scenario
