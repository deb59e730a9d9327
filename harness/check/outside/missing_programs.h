// Tells a checker that fails for want of a program on this machine from one that finds a fault.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/search/checker.h"

namespace walcrash::check {

// Serves one run. To look for a program in vain is no mistake, as `command -v` shows. It is one
// once the checker complains of it, or ends with a shell's status for it.
class MissingPrograms {
 public:
  // `settings` are the checker's, on top of our environment.
  explicit MissingPrograms(std::span<const std::string> settings);

  // For each path that the checker asks about. That is how shells search PATH.
  void note_lookup(const std::string& looked_up);
  // A program or a script was to be run from this path, outside the state, and is not
  // there, or cannot be executed.
  void note_absent(const std::string& program);
  void note_started(const std::string& program);

  // What any process writes to its standard error, wherever that leads.
  void note_complaint(std::string_view text);

  // The names of the programs and libraries whose absence may have decided `answer`.
  std::vector<std::string> suspects(const search::Answer& answer, int wait_status) const;

 private:
  std::span<const std::string> settings_;
  std::set<std::string> folders_;       // of PATH
  std::map<std::string, bool> sought_;  // by name; true if it is known to be absent
  std::string complaints_;              // the latest
};

}  // namespace walcrash::check
