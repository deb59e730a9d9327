#pragma once

#include <sys/types.h>

#include <mutex>
#include <set>
#include <string>

namespace walcrash::check {

// The users that root's checkers have become. Only they may pass through the scratch folders.
// Safe from any thread.
class Guests {
 public:
  void add(uid_t user);
  // Gives `folder` the mode 0700, and an access list that lets the guests pass. Returns them.
  std::set<uid_t> admit_to(const std::string& folder) const;

 private:
  mutable std::mutex mutex_;
  std::set<uid_t> users_;
};

}  // namespace walcrash::check
