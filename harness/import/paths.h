// Resolves paths as the kernel does, with what a log shows of the world outside the directory.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "walcrash/import/directory.h"
#include "walcrash/import/task.h"
#include "walcrash/trace/paths.h"

namespace walcrash::import {

using trace::lexical_path;

struct Resolved {
  std::optional<trace::Entry> entry;  // of the last component, if that is in the directory
  Place place;                        // neither inode nor path if the entry is free

  bool is_inside() const { return entry || place.inode; }
};

class Paths {
 public:
  Paths(Directory& directory, const Tasks& tasks)
      : directory_(directory), tasks_(tasks), root_(directory.trace().recording.directory) {}

  // Whether an absolute path is the directory, or under it and not ignored.
  bool is_inside(const std::string& path) const;
  // Whether it is the directory or one above it.
  bool holds_root(const std::string& path) const;

  // For a call that succeeded: throws Error if a directory on the way is missing.
  Resolved resolve(const Task& task, Place start, std::string_view path, bool follow);

  // A call changed the name `path`, outside; if it made a symlink, to `target`.
  void changed_outside(const std::string& path, const std::optional<std::string>& target = {});
  void opened_to_write(const std::string& outside) { opened_to_write_.insert(outside); }
  // Notes in the trace each symlink that leads out of the directory to either kind of path.
  void report_outward_links();
  // Opening `apparent`, outside, gave `real`, inside: there is a symlink on the way.
  void learn_link(std::string apparent, std::string real);

 private:
  Place at(std::string path) const;
  Place parent(const Place& place) const;
  std::string absolute(trace::InodeId inode) const;
  Resolved child(const Place& place, std::string_view name);
  std::optional<Place> through_proc(const Task& task, const std::string& path) const;
  std::optional<std::string> link_target(const Place& place) const;

  Directory& directory_;
  const Tasks& tasks_;
  std::string root_;
  std::map<std::string, std::string> links_{{"/dev/fd", "/proc/self/fd"},
                                            {"/dev/stdin", "/proc/self/fd/0"},
                                            {"/dev/stdout", "/proc/self/fd/1"},
                                            {"/dev/stderr", "/proc/self/fd/2"}};
  std::set<std::string> changed_outside_;
  std::set<std::string> opened_to_write_;
};

}  // namespace walcrash::import
