// The rung `plug`: at each crash point, all that is in flight lost, and none of it lost.
#pragma once

#include <vector>

#include "walcrash/search/order/order.h"
#include "walcrash/search/order/sharding.h"

namespace walcrash::search {

// The states that lose everything come first: at the end of the trace, then just after each
// promise, then at the other points. Each of those groups is spread over the trace.
class PlugOrder : public Order {
 public:
  PlugOrder(const sim::Effects& effects, const RootClasses& roots, const Sharding& sharding);

  std::size_t next_batch() override;
  std::optional<ClassPath> at(std::size_t position) const override;
  unsigned rank(std::size_t position) const override { return position; }
  double share(std::size_t done) const override;

 private:
  const RootClasses* roots_;
  const Sharding* sharding_;
  std::vector<std::uint32_t> points_;  // counted from the first one to search
  bool begun_ = false;
};

}  // namespace walcrash::search
