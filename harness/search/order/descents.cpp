#include "walcrash/search/order/descents.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "walcrash/base/hash.h"

namespace walcrash::search {
namespace {

constexpr std::size_t kDescents = 12;

// The first of independent decisions has half of the classes below it, and the second a quarter,
// while those of a chain have equal shares. So half of the picks go by each law.
double chance_of(std::size_t index, std::size_t count) {
  const int halvings = static_cast<int>(std::min(index + 1, count - 1));
  return 0.5 * (std::ldexp(1, -halvings) + (1 / static_cast<double>(count)));
}

std::size_t pick(std::uint64_t random, std::size_t count) {
  if (random % 2 == 0) return random / 2 % count;
  return std::min<std::size_t>(std::countr_zero(random / 2), count - 1);
}

}  // namespace

DescentOrder::DescentOrder(const ClassTreeOrder& tree, std::uint64_t seed, double enough)
    : rank_(tree.losses_below()), enough_(enough) {
  // Each starts in its own stretch of the classes that wait.
  const std::size_t waiting = tree.waiting();
  const std::size_t count = std::min(kDescents, waiting);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t begin = waiting * i / count;
    const std::size_t size = (waiting * (i + 1) / count) - begin;
    const std::uint64_t random = hash_mix(seed, i);
    if (auto path = tree.waiting_class(begin + (random % size))) {
      descents_.push_back({std::move(*path), static_cast<double>(size), random});
    }
  }
}

std::size_t DescentOrder::next_batch() {
  if (std::exchange(begun_, true)) {
    std::erase_if(descents_, [](const Descent& descent) { return descent.decisions.empty(); });
    std::ranges::for_each(descents_, step_down);
  }
  for (const Descent& descent : descents_) classes_ += descent.weight;
  return classes_ > enough_ ? 0 : descents_.size();
}

std::optional<ClassPath> DescentOrder::at(std::size_t position) const {
  return descents_[position].path;
}

void DescentOrder::learn(Tried&& tried) {
  descents_[tried.position].decisions = std::move(tried.decisions);
}

void DescentOrder::step_down(Descent& descent) {
  const std::size_t count = descent.decisions.size();
  descent.random = hash_mix(descent.random, count);
  const std::size_t index = pick(descent.random, count);
  descent.weight /= chance_of(index, count);
  descent.path = child_of(
      std::make_shared<Split>(Split{descent.path, std::exchange(descent.decisions, {})}), index);
}

}  // namespace walcrash::search
