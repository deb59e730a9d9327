#include "walcrash/check/state/layout.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/scratch.h"
#include "walcrash/trace/paths.h"

namespace walcrash::check {
namespace {

// The folder around them all keeps others out. A checker may have become another user.
constexpr mode_t kPassable = 0755;

void make_passable(const std::string& path) {
  if ((::mkdir(path.c_str(), kPassable) != 0 && errno != EEXIST) ||
      ::chmod(path.c_str(), kPassable) != 0) {
    fail_errno("cannot make {} for a crash state", path);
  }
}

}  // namespace

Layout::Layout(const trace::Recording& recording, std::string top, std::string beside)
    : top_(std::move(top)),
      beside_(std::move(beside)),
      recorded_(recording.directories()),
      stand_ins_(recording.stand_ins) {
  std::string common = recording.directory;
  for (const trace::OtherDirectory& other : recording.others) {
    while (!path_starts_with(other.path, common)) common = trace::lexical_path(common, "..");
  }
  std::set<std::string> folders;
  for (const std::string& path : recorded_) {
    directories_.push_back(trace::lexical_path(top_, "./" + path.substr(common.size())));
    for (std::string above = directories_.back(); above != top_;) {
      folders.insert(above = trace::lexical_path(above, ".."));
    }
  }
  folders_.assign(folders.begin(), folders.end());
}

bool Layout::holds(std::string_view path) const {
  return std::ranges::any_of(directories_,
                             [&](const std::string& top) { return path_starts_with(path, top); });
}

std::vector<std::string> Layout::variables() const {
  std::vector<std::string> settings{"WALCRASH_DIR=" + directories_.front()};
  for (std::size_t i = 1; i < directories_.size(); ++i) {
    settings.push_back(fmt::format("WALCRASH_DIR_{}={}", i + 1, directories_[i]));
  }
  return settings;
}

std::string Layout::target_of(const trace::Inode& link) const {
  return relocated(link.leads_to.empty() ? link.target : link.leads_to);
}

std::string Layout::relocated(const std::string& path) const {
  for (std::size_t i = 0; i < recorded_.size(); ++i) {
    if (recorded_[i].starts_with('/') && path_starts_with(path, recorded_[i])) {
      return directories_[i] + path.substr(recorded_[i].size());
    }
  }
  const auto stand_in = std::ranges::find(stand_ins_, path, &trace::StandIn::path);
  if (stand_in == stand_ins_.end()) return path;
  return fmt::format("{}/{}", beside_, stand_in - stand_ins_.begin());
}

void Layout::make_directories() const {
  if (folders_.empty()) return;
  std::ranges::for_each(folders_, make_passable);
  std::ranges::for_each(directories_, make_passable);
}

bool Layout::tidy() const {
  for (const std::string& folder : folders_) {
    struct stat status{};
    if (::lstat(folder.c_str(), &status) != 0 || status.st_mode != (S_IFDIR | kPassable)) {
      return false;
    }
    for (const std::string& name : list_directory(folder)) {
      const std::string path = trace::lexical_path(folder, name);
      if (!holds(path) && std::ranges::count(folders_, path) == 0 && !remove_tree(path))
        return false;
    }
  }
  return true;
}

void Layout::make_stand_ins() const {
  if (stand_ins_.empty()) return;
  if (::mkdir(beside_.c_str(), kPassable) != 0) fail_errno("cannot make {}", beside_);
  make_passable(beside_);
  for (std::size_t i = 0; i < stand_ins_.size(); ++i) {
    const std::string folder = fmt::format("{}/{}", beside_, i);
    make_passable(folder);
    for (const auto& [name, target] : stand_ins_[i].links) {
      const std::string link = trace::lexical_path(folder, name);
      if (::symlink(relocated(target).c_str(), link.c_str()) != 0) {
        fail_errno("cannot make {} for a crash state", link);
      }
    }
  }
}

}  // namespace walcrash::check
