// Seeded random states, for the time that a proof which will not fit leaves over.
#pragma once

#include <cstdint>
#include <vector>

#include "walcrash/search/order/order.h"
#include "walcrash/search/order/sharding.h"

namespace walcrash::search {

// It never ends. Each state is of a random root that is not settled; ClassPath::seed has the rest.
class RandomOrder : public Order {
 public:
  RandomOrder(const RootClasses& roots, const Sharding& sharding, std::size_t batch);

  std::size_t next_batch() override;
  std::optional<ClassPath> at(std::size_t position) const override;
  unsigned rank(std::size_t /*position*/) const override { return 0; }
  double share(std::size_t /*done*/) const override { return 0; }

  // How many the finished batches had.
  std::uint64_t tried() const { return tried_; }

 private:
  const Sharding* sharding_;
  std::vector<ClassPath> roots_;
  std::size_t batch_;
  std::vector<ClassPath> states_;
  std::uint64_t drawn_ = 0;
  std::uint64_t tried_ = 0;
};

}  // namespace walcrash::search
