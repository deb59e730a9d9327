#include "walcrash/scenario/fresh_start.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include <boost/filesystem/operations.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/exact_copy.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/text.h"
#include "walcrash/record/disk.h"
#include "walcrash/scenario/child_process.h"
#include "walcrash/scenario/private_mount.h"
#include "walcrash/trace/file.h"
#include "walcrash/trace/paths.h"

namespace walcrash::scenario {
namespace {

namespace fs = boost::filesystem;

struct statx status_of(const std::string& path) {
  struct statx status{};
  if (::statx(AT_FDCWD, path.c_str(), 0, STATX_MNT_ID, &status) != 0)
    fail_errno("cannot use {}", path);
  return status;
}

// A setup may have put a link or a mount there that leads to the user's files.
bool is_inside(const std::string& own, const std::string& directory) {
  return !own.empty() && path_starts_with(directory, own) &&
         status_of(own).stx_mnt_id == status_of(directory).stx_mnt_id;
}

// On the directory's own filesystem if that can be, since filesystems differ in what they support.
std::string place_for_copies(const std::string& directory) {
  const auto device = [](const std::string& path) {
    const struct statx status = status_of(path);
    return std::pair(status.stx_dev_major, status.stx_dev_minor);
  };
  std::string parent = fs::path(directory).parent_path().string();
  if (device(temporary_directory()) != device(directory) && device(parent) == device(directory) &&
      ::access(parent.c_str(), W_OK) == 0) {
    return parent;
  }
  return temporary_directory();
}

void copy_into_new(const std::string& from, const std::string& to) {
  if (::mkdir(to.c_str(), S_IRWXU) != 0) fail_errno("cannot make {}", to);
  copy_exactly(from, to);
}

void move(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_errno("cannot move {} to {}", from, to);
}

// Returns what `work` does, which runs in a child that sees the copies.
bool with_copies_mounted(std::span<const Cover> covers, const std::function<bool()>& work) {
  constexpr int kTrue = 10;
  ChildProcess child([&](int /*output*/) {
    mount_privately(covers);
    return work() ? kTrue : 0;
  });
  std::optional<int> status;
  while (!status) status = child.poll();
  if (*status == ChildProcess::kThrew) throw Error(child.output_tail());
  if (*status != 0 && *status != kTrue) fail("its recorder ended with status {}", *status);
  return *status == kTrue;
}

record::Recorded record_swapped(const record::Options& options, std::span<const Cover> covers) {
  const auto swap = [&] {
    for (const auto& [copy, directory] : covers) {
      move(directory, copy + ".between");
      move(copy, directory);
      move(copy + ".between", copy);
    }
  };
  swap();
  std::optional<record::Recorded> recorded;
  try {
    recorded = record::record(options);
  } catch (const Error&) {
    swap();
    throw;
  }
  swap();
  return *std::move(recorded);
}

record::Recorded record_mounted(const record::Options& options, std::span<const Cover> covers,
                                const std::string& trace_path) {
  const bool stopped = with_copies_mounted(covers, [&] {
    const record::Recorded recorded = record::record(options);
    OutputFile file(trace_path);
    trace::save(recorded.trace, file);
    return recorded.stopped_by_fault;
  });
  return {.trace = trace::load(trace_path), .stopped_by_fault = stopped};
}

}  // namespace

FreshStart::FreshStart(const Settings& settings)
    : where_(record::locate_directories(settings.recording)) {
  for (const std::string& directory : where_.directories()) {
    is_own_ = is_own_ && is_inside(settings.own_directory, directory);
    scratch_.emplace_back("start", place_for_copies(directory));
  }
  require_no_descriptor();
  try {
    for (const auto& [copy, directory] : covers("start")) copy_into_new(directory, copy);
    if (!is_own_) with_copies_mounted(covers("start"), [] { return true; });
  } catch (const Error& error) {
    fail(
        "--faults each and --races give each added run a private copy of {}, and that fails here: "
        "{}.{}",
        fmt::to_string(fmt::join(where_.directories(), " and ")), error.what(),
        is_own_ ? ""
                : " Use a suite (walcrash suite), whose directories are walcrash's own and need no "
                  "namespace");
  }
}

std::vector<Cover> FreshStart::covers(std::string_view name) const {
  std::vector<Cover> all;
  for (const std::string& directory : where_.directories()) {
    all.push_back({scratch_[all.size()] / name, directory});
  }
  return all;
}

record::Recorded FreshStart::record(const record::Options& options) const {
  std::deque<ScratchDir> runs;
  std::vector<Cover> copies;
  for (const auto& [start, directory] : covers("start")) {
    const ScratchDir& run = runs.emplace_back("run", scratch_[runs.size()].path());
    copy_into_new(start, copies.emplace_back(Cover{run / "copy", directory}).copy);
  }
  return is_own_ ? record_swapped(options, copies)
                 : record_mounted(options, copies, runs.front() / "trace");
}

// One that the workload inherits would lead past the mount.
void FreshStart::require_no_descriptor() const {
  for (const std::string& name : list_directory("/proc/self/fd")) {
    const int fd = std::stoi(name);
    boost::system::error_code error;
    const fs::path path = fs::read_symlink("/proc/self/fd/" + name, error);
    if (fd == STDOUT_FILENO || fd == STDERR_FILENO) continue;  // an added run gets others
    if (::fcntl(fd, F_GETFD) != 0 || !trace::root_holding(where_, path.string())) continue;
    if (((::fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY && !fs::is_directory(path, error)) ||
        is_ignored(path.string())) {
      continue;
    }
    fail(
        "the workload cannot be run again from the start: it would inherit descriptor {}, which "
        "leads to the real {}. Let the workload open that itself",
        fd, path.string());
  }
}

bool FreshStart::is_ignored(const std::string& path) const {
  const trace::InodeId root = trace::root_holding(where_, path).value();
  const std::size_t top = where_.directories().at(index_of(root)).size();
  for (fs::path part = path; part.size() > top; part = part.parent_path()) {
    const std::string below = part.string().substr(top + 1);
    if (trace::ignores(where_, record::child_path(where_.name_of(root), below))) return true;
  }
  return false;
}

FreshStart::Stamps FreshStart::linked_outside() const {
  Stamps stamps;
  std::map<std::pair<dev_t, ino_t>, std::vector<std::string>> names;
  for (std::vector left = where_.directories(); !left.empty();) {
    const std::string path = std::move(left.back());
    left.pop_back();
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) continue;
    if (S_ISDIR(status.st_mode) && ::access(path.c_str(), R_OK) == 0) {
      for (const std::string& name : list_directory(path))
        left.push_back(fmt::format("{}/{}", path, name));
    }
    if (!S_ISREG(status.st_mode) || status.st_nlink == 1) continue;
    if (!is_ignored(path))
      stamps[path] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    std::vector<std::string>& inside = names[{status.st_dev, status.st_ino}];
    inside.push_back(path);
    if (inside.size() < status.st_nlink) continue;
    for (const std::string& name : inside) stamps.erase(name);
  }
  return stamps;
}

}  // namespace walcrash::scenario
