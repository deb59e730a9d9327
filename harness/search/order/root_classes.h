// The classes that every rung starts from: one for each crash point and check.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "walcrash/search/plan.h"

namespace walcrash::search {

class RootClasses {
 public:
  RootClasses(const sim::Effects& effects, std::size_t checks, const Plan& plan);

  // The crash points to search are so many, from this one on.
  std::uint32_t first_point() const { return first_point_; }
  std::uint32_t points() const { return points_; }
  std::size_t checks() const { return checks_; }

  // They are numbered by crash point, and then by check.
  std::size_t size() const { return settled_.size(); }
  ClassPath at(std::size_t number, sim::Fate default_fate = sim::Fate::kKept) const;

  // Whether its states are all among those of the root at the point before.
  bool implied(const ClassPath& root) const { return effects_->points[root.point].implied; }

  // A root is settled once an answer is known to hold for all its states. Safe from any thread.
  void settle(const ClassPath& root) { settled_[number_of(root)] = true; }
  bool settled(const ClassPath& root) const { return settled_[number_of(root)]; }

 private:
  std::size_t number_of(const ClassPath& root) const {
    return ((root.point - first_point_) * checks_) + root.check;
  }

  const sim::Effects* effects_;
  std::uint32_t first_point_;
  std::uint32_t points_;
  std::size_t checks_;
  std::vector<std::atomic<bool>> settled_;
};

}  // namespace walcrash::search
