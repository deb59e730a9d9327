#include "walcrash/record/outside/inward_links.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/paths.h"
#include "walcrash/base/stop.h"
#include "walcrash/record/disk.h"
#include "walcrash/trace/paths.h"

namespace walcrash::record {
namespace {

namespace fs = boost::filesystem;
using trace::InodeId;

// How far the folders outside are searched for links that lead back.
constexpr unsigned kDeepestFolder = 4;
constexpr std::size_t kMostEntries = 20'000;

class WaysBack {
 public:
  WaysBack(trace::Recording& recording, timespec since)
      : recording_(&recording), directories_(recording.directories()), since_(since) {
    struct stat status{};
    for (const std::string& directory : directories_) {
      if (::stat(directory.c_str(), &status) == 0) roots_[tracer::FileId::of(status)] = directory;
    }
  }

  // For Inode::leads_to, of a link in `folder`.
  std::optional<std::string> destination(const std::string& folder, const std::string& target) {
    const std::optional<std::string> end = follow(folder, target);
    return end && (is_inside(*end) || needs_stand_in(*end, kDeepestFolder)) ? end : std::nullopt;
  }

 private:
  bool is_inside(const std::string& path) const {
    return trace::root_holding(*recording_, path).has_value();
  }

  bool has_new_names(const std::string& folder) const {
    struct stat status{};
    return ::stat(folder.c_str(), &status) != 0 || is_later(status.st_mtim, since_);
  }

  // Whether the name has led to this file all along. The self-check vouches for the folders above a
  // directory under test.
  bool has_stood(const std::string& folder, const std::string& path,
                 const struct stat& status) const {
    const auto lies_below = [&](const std::string& root) { return path_starts_with(root, path); };
    return !is_later(status.st_ctim, since_) || !has_new_names(folder) ||
           std::ranges::any_of(directories_, lies_below);
  }

  // Walks as far as the first lookup in a directory under test. The rest is for the crash state to
  // answer, and stays as it is. Nothing if the walk never was outside, or if it is broken.
  std::optional<std::string> follow(const std::string& folder, const std::string& target) const {
    std::string here = target.starts_with('/') ? "/" : folder;
    std::string rest;
    bool was_outside = !is_inside(here);
    bool broken = false;
    const auto enter = [&](std::string_view name, bool /*is_last*/) -> std::optional<std::string> {
      if (broken || name == ".") return std::nullopt;
      if (!rest.empty() || (name != ".." && is_inside(here))) {
        rest.append("/").append(name);
        return std::nullopt;
      }
      const std::string next = trace::lexical_path(here, name);
      struct stat status{};
      // What /proc shows depends on who asks.
      broken = name != ".." && (next == "/proc" || ::lstat(next.c_str(), &status) != 0 ||
                                !has_stood(here, next, status));
      if (!broken && S_ISLNK(status.st_mode)) {
        boost::system::error_code error;
        std::string further = fs::read_symlink(next, error).string();
        if (further.starts_with('/')) here = "/";
        return further;
      }
      const auto root = roots_.find(tracer::FileId::of(status));
      here = root != roots_.end() ? root->second : next;
      was_outside |= !is_inside(here);
      return std::nullopt;
    };
    if (!trace::walk_path(target, enter) || broken || !was_outside) return std::nullopt;
    return here + rest;
  }

  // Whether `folder`, which is outside, holds a link that leads back, or leads on to one that does.
  bool needs_stand_in(const std::string& folder, unsigned depth) {
    if (const auto known = judged_.find(folder); known != judged_.end()) return known->second;
    boost::system::error_code error;
    if (depth == 0 || entries_ > kMostEntries || !fs::is_directory(folder, error) ||
        ::access(folder.c_str(), R_OK | X_OK) != 0 || has_new_names(folder)) {
      return false;
    }
    judged_[folder] = false;
    trace::StandIn stand_in{folder};
    bool needed = false;
    for (const std::string& name : list_directory(folder)) {
      throw_if_interrupted();
      ++entries_;
      const std::string path = trace::lexical_path(folder, name);
      const fs::path target = fs::read_symlink(path, error);
      const std::optional<std::string> end = error ? path : follow(folder, name);
      const bool leads_back = end && (is_inside(*end) ? !error : needs_stand_in(*end, depth - 1));
      needed |= leads_back;
      // Past a link of the folder itself, so that a stand-in can be made of a stand-in.
      const fs::path as_it_is = target.empty() ? path : fs::absolute(target, folder);
      stand_in.links.push_back({name, leads_back ? *end : as_it_is.string()});
    }
    if (needed) recording_->stand_ins.push_back(std::move(stand_in));
    return judged_[folder] = needed;
  }

  trace::Recording* recording_;
  std::vector<std::string> directories_;
  timespec since_;
  std::map<tracer::FileId, std::string> roots_;  // a bind mount gives them other paths
  std::map<std::string, bool> judged_;
  std::size_t entries_ = 0;
};

// The inodes that have names in several directories, at once or in turn.
std::set<InodeId> wanderers(const trace::Trace& trace) {
  std::set<InodeId> found;
  std::map<InodeId, InodeId> homes;
  const auto note = [&](InodeId directory, InodeId inode) {
    if (homes.try_emplace(inode, directory).first->second != directory) found.insert(inode);
  };
  for (std::size_t i = 0; i < trace.inodes.size(); ++i) {
    for (const auto& entry : trace.inodes.at(i).entries) note(id_at<InodeId>(i), entry.second);
  }
  trace::Tree tree(trace);
  const auto named = [&](trace::Entry entry) {
    if (const auto inode = tree.lookup(entry)) note(entry.directory, *inode);
  };
  for (const trace::Event& event : trace.events) {
    tree.apply(event.action);
    if (const auto* create = std::get_if<trace::Create>(&event.action)) named(create->entry);
    if (const auto* link = std::get_if<trace::Link>(&event.action)) named(link->entry);
    if (const auto* rename = std::get_if<trace::Rename>(&event.action)) {
      named(rename->from);
      named(rename->to);
    }
  }
  return found;
}

bool has_moved(const trace::Tree& tree, InodeId inode, const std::set<InodeId>& moved) {
  // Without a move, last names form no loop.
  while (!moved.contains(inode)) {
    const std::optional<trace::Entry>& name = tree.node(inode).last_name;
    if (!name) return false;
    inode = name->directory;
  }
  return true;
}

}  // namespace

void note_inward_links(trace::Builder& builder, timespec since) {
  trace::Trace& trace = builder.trace();
  WaysBack ways(trace.recording, since);
  std::optional<std::set<InodeId>> moved;
  for (std::size_t i = 0; i < trace.inodes.size(); ++i) {
    const auto id = id_at<InodeId>(i);
    trace::Inode& link = trace.inodes[id];
    if (link.type != trace::FileType::kSymlink) continue;
    const std::string folder = trace::lexical_path(trace::real_path(builder, id), "..");
    const std::optional<std::string> end = ways.destination(folder, link.target);
    if (!end || *end == link.target) continue;
    // Where a relative link leads depends on where it is.
    if (!link.target.starts_with('/')) {
      if (!moved) moved = wanderers(trace);
      if (has_moved(builder.tree(), id, *moved)) continue;
    }
    link.leads_to = *end;
  }
}

}  // namespace walcrash::record
