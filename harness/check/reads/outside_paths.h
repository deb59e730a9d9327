#pragma once

#include <string>
#include <unordered_set>

#include "walcrash/tracer/resolve.h"

namespace walcrash::check {

// Absolute paths that were found to stay clear of the state. Most paths that a checker uses are of
// libraries and locales, and the same in every run; this saves walking them again.
class OutsidePaths {
 public:
  bool contains(const tracer::PathQuery& query) const {
    return query.follow && !query.in_root && paths_.contains(query.path);
  }

  void add(const tracer::PathQuery& query) {
    if (!suspended_ && query.follow && !query.in_root && query.path.starts_with('/') &&
        paths_.size() < kMost) {
      paths_.insert(query.path);
    }
  }

  // For a call after which any path may lead somewhere new. It lasts until the next run.
  void suspend() {
    paths_.clear();
    suspended_ = true;
  }
  void begin_run() { suspended_ = false; }

 private:
  static constexpr std::size_t kMost = 16384;

  std::unordered_set<std::string> paths_;
  bool suspended_ = false;
};

}  // namespace walcrash::check
