// Knuth's estimator: random descents of the class tree tell how many classes are still to come.
#pragma once

#include <cstdint>
#include <vector>

#include "walcrash/search/order/class_tree.h"

namespace walcrash::search {

// A descent that reaches a class with chance p counts it 1/p times, so the mean of the descents'
// sums is right on average. A batch takes each descent one level down.
class DescentOrder : public Order {
 public:
  // It stops early once the estimate is above `enough`.
  DescentOrder(const ClassTreeOrder& tree, std::uint64_t seed, double enough);

  std::size_t next_batch() override;
  std::optional<ClassPath> at(std::size_t position) const override;
  void learn(Tried&& tried) override;
  unsigned rank(std::size_t /*position*/) const override { return rank_; }
  double share(std::size_t /*done*/) const override { return 0; }

  double classes() const { return classes_; }

 private:
  struct Descent {
    ClassPath path;
    double weight = 0;
    std::uint64_t random = 0;
    std::vector<sim::EffectId> decisions;  // once `path` was tried
  };

  static void step_down(Descent& descent);

  std::vector<Descent> descents_;
  unsigned rank_;
  double enough_;
  double classes_ = 0;
  bool begun_ = false;
};

}  // namespace walcrash::search
