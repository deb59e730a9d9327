// Paths in and around the directory under test. Nothing here asks the kernel.
#pragma once

#include <algorithm>
#include <cerrno>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <climits>

#include "walcrash/trace/builder.h"

namespace walcrash::trace {

// Calls `enter(name, is_last)` for each name of `path`, "." and ".." too. To follow a symlink it
// returns the target, whose names then come next. False after more links than Linux follows.
template <typename Enter>
bool walk_path(std::string_view path, const Enter& enter) {
  constexpr int kMostLinks = 40;
  std::string spliced;
  for (int links = 0; links <= kMostLinks;) {
    path.remove_prefix(std::min(path.size(), path.find_first_not_of('/')));
    if (path.empty()) return true;
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(name.size());
    const std::optional<std::string> target =
        enter(name, path.find_first_not_of('/') == std::string_view::npos);
    if (!target) continue;
    ++links;
    path = spliced = *target + std::string(path);
  }
  return false;
}

// Where a path leads.
struct PathEnd {
  int error = 0;          // if the way is broken; then the rest tells how far it led
  InodeId directory{};    // that holds the last name
  std::string_view name;  // that name, within the path; empty for the directory under test
  std::optional<InodeId> inode;

  // The errno of a call that needs the inode, or 0.
  int missing() const { return error == 0 && !inode ? ENOENT : error; }
};

// For a relative path without symlinks or "..". `files` has type(inode) and lookup(inode, name).
template <typename Files>
PathEnd find_path(Files& files, std::string_view path) {
  PathEnd end{.inode = Roots::kFirst};
  const auto obstacle = [&](std::string_view name) {
    if (name == "..") return EINVAL;
    if (!end.inode) return ENOENT;
    const FileType type = files.type(*end.inode);
    if (type != FileType::kDirectory) return type == FileType::kSymlink ? ELOOP : ENOTDIR;
    return name.size() > NAME_MAX ? ENAMETOOLONG : 0;
  };
  if (path.empty() || path.front() == '/') return {.error = path.empty() ? ENOENT : EINVAL};
  walk_path(path, [&](std::string_view name, bool /*is_last*/) {
    if (end.error != 0 || name == ".") return std::nullopt;
    end.error = obstacle(name);
    if (end.error == 0) end = {0, *end.inode, name, files.lookup(*end.inode, name)};
    return std::nullopt;
  });
  return end;
}

// Without ".", ".." or doubled slashes. `path` starts at `base`, unless it is absolute.
std::string lexical_path(const std::string& base, std::string_view path);

// The directory under test in which an absolute path lies, by its text alone.
std::optional<InodeId> root_holding(const Recording& recording, std::string_view path);

// The absolute path of an inode, after the events so far.
std::string real_path(const Builder& builder, InodeId inode);

// Whether a glob of --ignore matches this very path. All that lies below one is ignored too.
bool ignores(const Recording& recording, const std::string& path);

// Notes in Recording::changed_outside each symlink that leads out of the directory, as pg_wal often
// does, to something that `changed`. A checker that followed it would find the run's final files.
// `locate` gives the absolute path that a target names from a folder, or an empty one.
void note_outward_links(
    Builder& builder,
    const std::function<std::string(const std::string& folder, const std::string& target)>& locate,
    const std::function<bool(const std::string& path)>& changed);

}  // namespace walcrash::trace
