#include "walcrash/scenario/fresh_start.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <set>
#include <vector>

#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/scratch.h"
#include "walcrash/check/state/state_writer.h"
#include "walcrash/record/snapshot.h"

namespace walcrash::scenario {
namespace {

namespace fs = boost::filesystem;

constexpr mode_t kModeBits = 07777;

std::vector<std::string> names_in(const std::string& directory) {
  std::vector<std::string> names;
  boost::system::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back("/" + entry->path().filename().string());
  }
  if (error) fail("cannot list {}: {}", directory, error.message());
  return names;
}

// A new folder on the directory's mount. Unlike a ScratchDir, nothing removes it unless it is
// empty.
std::string make_aside(const std::string& directory) {
  boost::system::error_code error;
  for (const fs::path& parent :
       {fs::canonical(directory, error).parent_path(), fs::temp_directory_path(error)}) {
    std::string aside = (parent / "walcrash-aside-XXXXXX").string();
    if (::mkdtemp(aside.data()) == nullptr) continue;
    // The kernel compares the mounts before it looks for the name.
    if (std::rename((aside + "/none").c_str(), (directory + "/none").c_str()) != 0 &&
        errno == ENOENT) {
      return aside;
    }
    ::rmdir(aside.c_str());
  }
  fail(
      "to run the workload again, the contents of {} must be moved aside, but neither its parent "
      "nor TMPDIR is a writable folder on the same mount; test a subdirectory of it",
      directory);
}

void move(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) == 0) return;
  // A directory that gets another parent must be writable, for its ".." entry.
  struct stat status{};
  if (errno == EACCES && ::lstat(from.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
      ::chmod(from.c_str(), (status.st_mode & kModeBits) | S_IWUSR) == 0) {
    const bool moved = std::rename(from.c_str(), to.c_str()) == 0;
    ::chmod((moved ? to : from).c_str(), status.st_mode & kModeBits);
    if (moved) return;
  }
  fail_errno("cannot move {} to {}", from, to);
}

// Calls `visit(path, status, ignored)` for all below `top` but directories; paths are relative.
template <typename Visit>
void for_each_file(const std::string& top, const std::vector<std::string>& ignore, Visit visit) {
  std::vector<std::pair<std::string, bool>> left{{"", false}};
  while (!left.empty()) {
    const auto [folder, inside_ignored] = std::move(left.back());
    left.pop_back();
    if (::access((top + folder).c_str(), R_OK) != 0) continue;
    for (const std::string& name : names_in(top + folder)) {
      const std::string path = folder + name;
      struct stat status{};
      if (::lstat((top + path).c_str(), &status) != 0) continue;
      const bool ignored = inside_ignored || record::matches_any(ignore, path.substr(1));
      if (S_ISDIR(status.st_mode)) {
        left.emplace_back(path, ignored);
      } else {
        visit(path, status, ignored);
      }
    }
  }
}

class SetAside {
 public:
  SetAside(std::string directory, std::vector<std::string> ignore)
      : directory_(std::move(directory)), ignore_(std::move(ignore)) {
    if (::stat(directory_.c_str(), &before_) != 0) fail_errno("cannot use {}", directory_);
    aside_ = make_aside(directory_);
  }

  void empty_the_directory() {
    unlock();
    for (const std::string& name : names_in(directory_)) move(directory_ + name, aside_ + name);
    emptied_ = true;
    stamps_ = stamps();
  }

  void fill(sim::View& start) {
    check::write_state(start, directory_);
    if (ignore_.empty()) return;
    for_each_file(directory_, ignore_,
                  [&](const std::string& path, const struct stat&, bool ignored) {
                    if (ignored) ignored_at_start_.insert(path);
                  });
  }

  // A hard link elsewhere, or an inherited descriptor, still leads to the file that was moved.
  void require_untouched() const {
    const Stamps now = stamps();
    const auto changed = std::ranges::mismatch(now, stamps_).in1;
    if (changed == now.end()) return;
    fail(
        "the workload cannot be run again from the start: it changed the first run's {}{}, "
        "through a hard link outside the directory or an inherited descriptor",
        directory_, changed->first);
  }

  void put_back() const {
    try {
      unlock();
      if (emptied_) {
        keep_new_ignored_files();
        for (const std::string& name : names_in(directory_)) {
          if (!remove_tree(directory_ + name)) fail("cannot remove {}", directory_ + name);
        }
      }
      for (const std::string& name : names_in(aside_)) move(aside_ + name, directory_ + name);
    } catch (const Error& error) {
      fail("{}; what was in {} is safe in {}, so move it back", error.what(), directory_, aside_);
    }
    ::rmdir(aside_.c_str());
    // Whoever may not do these could not have changed them either.
    [[maybe_unused]] const int owned = ::chown(directory_.c_str(), before_.st_uid, before_.st_gid);
    ::chmod(directory_.c_str(), before_.st_mode & kModeBits);
  }

 private:
  using Stamps = std::map<std::string, std::array<std::int64_t, 3>>;

  Stamps stamps() const {
    Stamps all;
    for_each_file(aside_, ignore_,
                  [&](const std::string& path, const struct stat& status, bool ignored) {
                    if (ignored || !S_ISREG(status.st_mode)) return;
                    all[path] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
                  });
    return all;
  }

  // Another program may have made them.
  void keep_new_ignored_files() const {
    if (ignore_.empty()) return;
    for_each_file(directory_, ignore_,
                  [&](const std::string& path, const struct stat& status, bool ignored) {
                    if (!ignored || !S_ISREG(status.st_mode) || ignored_at_start_.contains(path))
                      return;
                    boost::system::error_code error;
                    fs::create_directories(fs::path(aside_ + path).parent_path(), error);
                    ::renameat2(AT_FDCWD, (directory_ + path).c_str(), AT_FDCWD,
                                (aside_ + path).c_str(), RENAME_NOREPLACE);
                  });
  }

  void unlock() const { ::chmod(directory_.c_str(), (before_.st_mode & kModeBits) | S_IRWXU); }

  std::string directory_;
  std::vector<std::string> ignore_;
  std::string aside_;
  Stamps stamps_;
  std::set<std::string> ignored_at_start_;
  struct stat before_{};
  bool emptied_ = false;  // from then on, nothing in the directory is the user's
};

}  // namespace

void require_room_aside(const std::string& directory) {
  ::rmdir(make_aside(directory).c_str());
}

void with_fresh_start(const std::string& directory, const sim::TracePtr& trace,
                      const std::function<void()>& work) {
  SetAside contents(directory, trace->recording.ignored);
  try {
    contents.empty_the_directory();
    contents.fill(*sim::intact_state(trace, 0));
    work();
    contents.require_untouched();
  } catch (...) {
    contents.put_back();
    throw;
  }
  contents.put_back();
}

}  // namespace walcrash::scenario
