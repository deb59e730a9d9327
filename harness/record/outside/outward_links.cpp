#include "walcrash/record/outside/outward_links.h"

#include <algorithm>
#include <map>
#include <thread>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>

#include "walcrash/base/paths.h"
#include "walcrash/base/stop.h"
#include "walcrash/record/disk.h"
#include "walcrash/record/outside/inward_links.h"

namespace walcrash::record {
namespace {

namespace fs = boost::filesystem;

// Past so many files, a directory is taken to have changed.
constexpr std::size_t kMostVisited = 200'000;

bool is_symlink(const trace::Inode& inode) {
  return inode.type == trace::FileType::kSymlink;
}

// What `target` names from `folder`, with no link but in last place; or nothing.
std::string locate(const fs::path& folder, const fs::path& target) {
  boost::system::error_code error;
  const fs::path whole = fs::absolute(target, folder);
  if (!fs::is_symlink(whole, error)) return fs::canonical(whole, error).string();
  const fs::path parent = fs::canonical(whole.parent_path(), error);
  return error ? "" : (parent / whole.filename()).string();
}

// Finds what has changed at the far end of links, through any further ones.
class Scan {
 public:
  Scan(const trace::Recording& recording, timespec since, std::vector<std::string>& changed)
      : recording_(&recording), since_(since), changed_(&changed) {}

  // Returns whether anything has changed at `path` or under it. `path` has no link but in last
  // place.
  bool visit(const fs::path& path) {
    throw_if_interrupted();
    struct stat status{};
    if (trace::root_holding(*recording_, path.string()) || ::lstat(path.c_str(), &status) != 0) {
      return false;
    }
    const bool is_newer = is_later(status.st_ctim, since_);
    if (S_ISREG(status.st_mode)) return is_newer && add(path);
    if (!S_ISLNK(status.st_mode) && !S_ISDIR(status.st_mode)) return false;
    if (const auto [seen, is_new] = seen_.try_emplace(path); !is_new) return seen->second;
    return seen_[path] = S_ISLNK(status.st_mode) ? visit_link(path, is_newer)
                                                 : visit_directory(path, is_newer);
  }

 private:
  bool visit_link(const fs::path& link, bool is_newer) {
    boost::system::error_code error;
    if (!is_newer) return visit(locate(link.parent_path(), fs::read_symlink(link, error)));
    const fs::path real = fs::canonical(link, error);
    return !error && !trace::root_holding(*recording_, real.string()) && add(real);
  }

  bool visit_directory(const fs::path& path, bool is_newer) {
    // A directory stands for all that is under it, unless it holds one under test.
    const bool holds_ours = std::ranges::any_of(recording_->directories(), [&](const auto& top) {
      return path_starts_with(top, path.string());
    });
    if (!holds_ours && (is_newer || visited_ > kMostVisited)) return add(path);
    bool changed = is_newer && add(path);
    boost::system::error_code error;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
      ++visited_;
      changed |= visit(entry->path());
    }
    return changed;
  }

  bool add(const fs::path& path) {
    changed_->push_back(path.string());
    return true;
  }

  const trace::Recording* recording_;
  timespec since_;
  std::vector<std::string>* changed_;
  std::map<fs::path, bool> seen_;
  std::size_t visited_ = 0;
};

}  // namespace

OutwardLinks::OutwardLinks(const trace::Trace& start) {
  ::clock_gettime(CLOCK_REALTIME, &start_);
  if (std::ranges::none_of(start.inodes, is_symlink)) return;
  // Files are stamped by a clock that lags by a few milliseconds.
  timespec tick{};
  ::clock_getres(CLOCK_REALTIME_COARSE, &tick);
  std::this_thread::sleep_for(std::chrono::nanoseconds(2 * tick.tv_nsec));
}

void OutwardLinks::report(TraceWriter& writer) const {
  trace::Recording& recording = writer.trace().recording;
  std::vector<std::string> changed;
  Scan scan(recording, start_, changed);
  trace::note_outward_links(writer, locate,
                            [&](const std::string& target) { return scan.visit(target); });
  // The warnings speak of whole targets, but the checker is kept only from what did change.
  recording.changed_outside = std::move(changed);
  note_inward_links(writer, start_);
}

}  // namespace walcrash::record
