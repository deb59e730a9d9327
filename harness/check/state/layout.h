// Where the parts of a crash state go on disk.
//
// One directory under test is `top` itself. Several lie under `top` as they did under the folder
// that they have in common, so a relative path from one to another still holds:
//
//   /srv/db/data      top/db/data
//   /srv/log          top/log
//   a link to /srv/log/a    a link to top/log/a
//
// The stand-ins for folders outside, if there are any, are `beside`/0, `beside`/1 and so on.
#pragma once

#include <string>
#include <vector>

#include "walcrash/trace/trace.h"

namespace walcrash::check {

class Layout {
 public:
  // Both paths are absolute and free of links.
  Layout(const trace::Recording& recording, std::string top, std::string beside);

  // By root.
  const std::vector<std::string>& directories() const { return directories_; }
  bool holds(std::string_view path) const;
  // NAME=VALUE for the variables that tell a checker where they are.
  std::vector<std::string> variables() const;
  // What a symlink says on disk.
  std::string target_of(const trace::Inode& link) const;

  // Makes the directories, empty. `top` must be an empty folder.
  void make_directories() const;
  // Removes all else under `top`. False if that fails, or if a directory is no longer in its place.
  bool tidy() const;
  // `beside` must not exist.
  void make_stand_ins() const;

 private:
  std::string relocated(const std::string& path) const;

  std::string top_;
  std::string beside_;
  std::vector<std::string> recorded_;
  std::vector<std::string> directories_;
  std::vector<std::string> folders_;  // that lead to them, from `top` down
  std::vector<trace::StandIn> stand_ins_;
};

}  // namespace walcrash::check
