// The rung `all`: the ordered search of the class tree, which is the proof. Once that has shown
// itself to be large, descents estimate the rest. If the rest will not fit in the time, random
// states take turns with the ordered search.
#pragma once

#include <optional>

#include "walcrash/search/context.h"
#include "walcrash/search/order/class_tree.h"
#include "walcrash/search/order/descents.h"
#include "walcrash/search/order/random_states.h"

namespace walcrash::search {

class AllOrder : public Order {
 public:
  AllOrder(const SearchContext& context, const Plan& plan, const RootClasses& roots,
           const Sharding& sharding);

  std::size_t next_batch() override;
  std::optional<ClassPath> at(std::size_t position) const override { return turn_->at(position); }
  void learn(Tried&& tried) override;
  unsigned rank(std::size_t /*position*/) const override { return tree_.losses_below(); }
  double share(std::size_t done) const override;
  bool likeliest_first() const override { return turn_->likeliest_first(); }

  // Adds how far it got, and why it ended if that was before the proof was done.
  void describe(Coverage& coverage) const;

 private:
  // What the finished batches of the tree have taken.
  struct Spent {
    double seconds = 0;
    std::uint64_t classes = 0;
  };

  void account_for_batch();
  bool wants_estimate() const;
  void take_estimate(double classes);
  double seconds_left() const;
  double seconds_per_class() const;
  std::size_t start(Order& order);

  StripedCounter tried_;  // classes of the tree
  const SearchContext* context_;
  const Plan* plan_;
  const RootClasses* roots_;
  const Sharding* sharding_;
  ClassTreeOrder tree_;
  std::optional<DescentOrder> descents_;
  std::optional<RandomOrder> random_;
  Order* turn_ = nullptr;
  std::size_t batch_ = 0;
  Stopwatch batch_time_;
  Spent in_tree_;
  double random_seconds_ = 0;  // it counts from what the tree had when random states began
  std::uint64_t runs_before_;
  double expected_classes_ = 0;  // of the whole tree
  std::optional<Estimate> too_large_;
  std::optional<Stopwatch> far_too_large_;  // since when that is known
  bool gave_up_ = false;
};

}  // namespace walcrash::search
