#pragma once

#include <set>
#include <string>
#include <unordered_set>

#include "walcrash/tracer/resolve.h"

namespace walcrash::check {

// The paths outside the workspace that one worker's checkers use. Most are of libraries and
// locales, and the same in every run; this saves walking them again.
class OutsidePaths {
 public:
  // Whether the path was found to stay clear of the state and its links. Its end is in `used()`.
  bool is_clear(const tracer::PathQuery& query) const {
    return query.follow && !query.in_root && clear_.contains(query.path);
  }
  void add_clear(const tracer::PathQuery& query) {
    if (!suspended_ && query.follow && !query.in_root && query.path.starts_with('/')) {
      clear_.insert(query.path);
    }
  }
  // For a call after which any path may lead somewhere new. It lasts until the next run.
  void suspend() {
    clear_.clear();
    suspended_ = true;
  }

  // Where the paths of this run ended, and of some earlier ones: see SharedFiles.
  const std::set<std::string>& used() const { return used_; }
  void add_used(std::string real_path) { used_.insert(std::move(real_path)); }

  void begin_run() {
    if (used_.size() + clear_.size() > kMostKept) *this = {};
    // Ports and abstract sockets are noted whenever they are bound. They sort after the paths.
    used_.erase(used_.lower_bound("a"), used_.end());
    suspended_ = false;
  }

 private:
  static constexpr std::size_t kMostKept = 32768;

  std::unordered_set<std::string> clear_;
  std::set<std::string> used_;
  bool suspended_ = false;
};

}  // namespace walcrash::check
