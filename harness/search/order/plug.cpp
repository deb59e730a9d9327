#include "walcrash/search/order/plug.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace walcrash::search {

PlugOrder::PlugOrder(const sim::Effects& effects, const RootClasses& roots,
                     const Sharding& sharding)
    : roots_(&roots), sharding_(&sharding), points_(roots.points()) {
  const auto all = std::span(effects.points).subspan(roots.first_point(), roots.points());
  std::iota(points_.begin(), points_.end(), 0);
  std::ranges::sort(points_, {}, [&](std::uint32_t i) {
    const bool likely = i + 1 == all.size() || (i > 0 && all[i].promises > all[i - 1].promises);
    return std::pair(!likely, spread_rank(i, all.size()));
  });
}

std::size_t PlugOrder::next_batch() {
  return std::exchange(begun_, true) ? 0 : 2 * roots_->size();
}

std::optional<ClassPath> PlugOrder::at(std::size_t position) const {
  const std::size_t checks = roots_->checks();
  const std::size_t point = points_[position / checks % points_.size()];
  ClassPath root = roots_->at((point * checks) + (position % checks),
                              position < roots_->size() ? sim::Fate::kLost : sim::Fate::kKept);
  if (roots_->settled(root) || !sharding_->owns(root)) return std::nullopt;
  return root;
}

double PlugOrder::share(std::size_t done) const {
  return 0.5 * static_cast<double>(done) / static_cast<double>(roots_->size());
}

}  // namespace walcrash::search
