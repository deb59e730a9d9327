#include "walcrash/record/outward_links.h"

#include <algorithm>
#include <thread>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>

#include "walcrash/base/stop.h"

namespace walcrash::record {
namespace {

namespace fs = boost::filesystem;

bool is_symlink(const trace::Inode& inode) {
  return inode.type == trace::FileType::kSymlink;
}

bool is_later(timespec time, timespec than) {
  return std::tie(time.tv_sec, time.tv_nsec) > std::tie(than.tv_sec, than.tv_nsec);
}

bool has_changed(const fs::path& target, timespec since) {
  const auto is_newer = [&](const fs::path& path) {
    throw_if_interrupted();
    struct stat status{};
    return ::lstat(path.c_str(), &status) == 0 &&
           (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) && is_later(status.st_ctim, since);
  };
  if (is_newer(target)) return true;
  boost::system::error_code error;
  for (fs::recursive_directory_iterator
           below(target, fs::directory_options::skip_permission_denied, error),
       end;
       !error && below != end; below.increment(error)) {
    if (is_newer(below->path())) return true;
  }
  return false;
}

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
  const auto locate = [](const std::string& folder, const std::string& target) {
    boost::system::error_code error;
    return fs::canonical(target, folder, error).string();
  };
  trace::note_outward_links(writer, locate,
                            [&](const std::string& path) { return has_changed(path, start_); });
}

}  // namespace walcrash::record
