// Running a workload again from the same starting directory, without touching what is there now.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "walcrash/base/scratch.h"
#include "walcrash/scenario/private_mount.h"
#include "walcrash/scenario/settings.h"

namespace walcrash::scenario {

// Each run gets an exact copy of each directory under test as it was when this was made. Over a
// user's directory the copy is mounted, in a namespace of that run's own. In a directory of
// walcrash's own, the two change places for the length of the run, which needs no privilege.
class FreshStart {
 public:
  // Throws Error if no such run could be made.
  explicit FreshStart(const Settings& settings);

  // As record::record, but without the attempts.
  record::Recorded record(const record::Options& options) const;

  // The size and the time of each file that also has a name outside the directory. Through that
  // name a workload reaches the real file, and not the copy.
  using Stamps = std::map<std::string, std::array<std::int64_t, 3>>;
  Stamps linked_outside() const;

 private:
  // Each directory with its copy of that name.
  std::vector<Cover> covers(std::string_view name) const;
  void require_no_descriptor() const;
  bool is_ignored(const std::string& path) const;

  trace::Recording where_;  // the directories, and what is ignored
  bool is_own_ = true;
  std::deque<ScratchDir> scratch_;  // for the copies of each directory
};

}  // namespace walcrash::scenario
