#include "walcrash/search/order/random_states.h"

#include "walcrash/base/hash.h"

namespace walcrash::search {

RandomOrder::RandomOrder(const RootClasses& roots, const Sharding& sharding, std::size_t batch)
    : sharding_(&sharding), batch_(batch) {
  for (std::size_t number = 0; number < roots.size(); ++number) {
    if (!roots.settled(roots.at(number))) roots_.push_back(roots.at(number));
  }
}

std::size_t RandomOrder::next_batch() {
  tried_ += states_.size();
  states_.clear();
  while (!roots_.empty() && states_.size() < batch_) {
    if (!sharding_->owns_number(++drawn_)) continue;
    states_.push_back(roots_[hash_mix(drawn_, 0) % roots_.size()]);
    states_.back().seed = hash_mix(drawn_, 1);
  }
  return states_.size();
}

std::optional<ClassPath> RandomOrder::at(std::size_t position) const {
  return states_[position];
}

}  // namespace walcrash::search
