#include "walcrash/import/paths.h"

#include <algorithm>

#include <boost/filesystem/path.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/text.h"

namespace walcrash::import {
namespace {

namespace fs = boost::filesystem;

constexpr std::size_t kMaxPath = 4096;

std::string without_last(const std::string& path) {
  return lexical_path(path, "..");
}

}  // namespace

bool Paths::is_inside(const std::string& path) const {
  if (!path_starts_with(path, root_)) return false;
  for (std::string rest = lexical_path("/", path); rest.size() > root_.size();
       rest = without_last(rest)) {
    if (trace::ignores(directory_.trace().recording, rest.substr(root_.size() + 1))) return false;
  }
  return true;
}

bool Paths::holds_root(const std::string& path) const {
  return !path.empty() && path_starts_with(root_, path);
}

std::string Paths::absolute(trace::InodeId inode) const {
  return lexical_path(root_, directory_.tree().path(inode));
}

// `path` is the directory itself, or not inside.
Place Paths::at(std::string path) const {
  if (path == root_) return {.inode = trace::Roots::kFirst};
  return {.outside = std::move(path)};
}

Place Paths::parent(const Place& place) const {
  if (!place.inode) return at(without_last(place.outside));
  const std::optional<trace::Entry>& name = directory_.tree().node(*place.inode).last_name;
  return name ? Place{.inode = name->directory} : at(without_last(root_));
}

Resolved Paths::child(const Place& place, std::string_view name) {
  if (name == "..") return {.place = parent(place)};
  if (!place.inode) {
    std::string path = lexical_path(place.outside, name);
    if (path != root_ && is_inside(path)) fail("{} is reached through an ignored path", path);
    return {.place = at(std::move(path))};
  }
  const trace::Entry entry = directory_.entry(*place.inode, name);
  if (trace::ignores(directory_.trace().recording, directory_.tree().path(entry))) {
    return {.place = {.outside = lexical_path(absolute(*place.inode), name)}};
  }
  return {entry, {.inode = directory_.lookup(entry)}};
}

// /proc/PID/fd/N, /proc/PID/cwd and /proc/PID/root lead to a file, not to a path.
std::optional<Place> Paths::through_proc(const Task& task, const std::string& path) const {
  if (!path.starts_with("/proc/")) return std::nullopt;
  std::vector<std::string_view> parts = split(path, '/');
  parts.erase(parts.begin(), parts.begin() + 2);
  if (parts.size() > 3 && parts[1] == "task") parts.erase(parts.begin(), parts.begin() + 2);
  const Task* owner = &task;
  if (const auto pid = parse_number(parts[0])) {
    const auto found = tasks_.find(static_cast<std::uint32_t>(*pid));
    if (found == tasks_.end()) return std::nullopt;
    owner = &found->second;
  }
  if (parts.size() == 2 && parts[1] == "cwd") return owner->context->cwd;
  if (parts.size() == 2 && parts[1] == "root") return at("/");
  if (parts.size() != 3 || parts[1] != "fd") return std::nullopt;
  const auto fd = parse_number(parts[2]);
  const auto found =
      fd ? owner->descriptors->find(static_cast<std::int64_t>(*fd)) : owner->descriptors->end();
  if (found == owner->descriptors->end()) return std::nullopt;
  return found->second.file->place;
}

std::optional<std::string> Paths::link_target(const Place& place) const {
  if (place.inode && directory_.type(*place.inode) == trace::FileType::kSymlink) {
    return directory_.trace().inodes[*place.inode].target;
  }
  const auto link = links_.find(place.outside);
  return link == links_.end() ? std::nullopt : std::optional(link->second);
}

Resolved Paths::resolve(const Task& task, Place start, std::string_view path, bool follow) {
  if (path.size() > kMaxPath) fail("a path is longer than {} bytes", kMaxPath);
  Resolved here{.place = path.starts_with('/') ? at("/") : std::move(start)};
  const auto enter = [&](std::string_view name, bool is_last) -> std::optional<std::string> {
    if (!here.place.inode && !here.place.outside.starts_with('/')) {
      if (here.entry) directory_.refuse_missing(*here.entry);
      fail("the log does not show where the path {} starts", path);
    }
    const Place above = here.place;
    here = name == "." ? Resolved{.place = above} : child(above, name);
    if (name == "." || (is_last && !follow)) return std::nullopt;
    const std::optional<std::string> target = link_target(here.place);
    if (target) here = {.place = target->starts_with('/') ? at("/") : above};
    if (auto file = through_proc(task, here.place.outside); file && !target)
      here = {.place = std::move(*file)};
    return target;
  };
  if (!trace::walk_path(path, enter)) fail("{} passes too many symlinks", path);
  return here;
}

void Paths::changed_outside(const std::string& path, const std::optional<std::string>& target) {
  changed_outside_.insert(path);
  links_.erase(path);
  if (target) links_[path] = *target;
}

void Paths::report_outward_links() {
  trace::note_outward_links(directory_, lexical_path, [&](const std::string& target) {
    const auto is_there = [&](const std::string& path) { return path_starts_with(path, target); };
    return target != "/dev/null" && (std::ranges::any_of(changed_outside_, is_there) ||
                                     std::ranges::any_of(opened_to_write_, is_there));
  });
  // A folder that holds the directory under test stands only for its own names.
  std::vector<std::string>& noted = directory_.trace().recording.changed_outside;
  if (std::ranges::none_of(noted, [&](const std::string& path) { return holds_root(path); }))
    return;
  noted.insert(noted.end(), changed_outside_.begin(), changed_outside_.end());
  noted.insert(noted.end(), opened_to_write_.begin(), opened_to_write_.end());
}

void Paths::learn_link(std::string apparent, std::string real) {
  if (!apparent.starts_with('/')) fail("the log does not show how {} was reached", real);
  while (real != "/" && apparent != "/" && !holds_root(without_last(apparent)) &&
         fs::path(apparent).filename() == fs::path(real).filename()) {
    apparent = without_last(apparent);
    real = without_last(real);
  }
  const auto earlier = changed_outside_.lower_bound(apparent + "/");
  if (earlier != changed_outside_.end() && path_starts_with(*earlier, apparent)) {
    fail(
        "{} turns out to lead to {}, so an earlier change to {} was missed; give the program the "
        "directory's real path",
        apparent, real, *earlier);
  }
  links_[apparent] = real;
}

}  // namespace walcrash::import
