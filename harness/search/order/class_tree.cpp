#include "walcrash/search/order/class_tree.h"

#include <algorithm>
#include <limits>

#include "walcrash/base/hash.h"

namespace walcrash::search {
namespace {

// Depth first, each level on the way holds the splits of one batch.
constexpr std::size_t kDeepBatch = 4096;

}  // namespace

ClassTreeOrder::ClassTreeOrder(const Plan& plan, const RootClasses& roots, const Sharding& sharding,
                               unsigned workers)
    : plan_(&plan),
      roots_(&roots),
      sharding_(&sharding),
      levels_{{.size = roots.size()}},
      most_(std::numeric_limits<std::size_t>::max()),
      outputs_(workers) {
  assign_if_enough(levels_.front());
}

std::size_t ClassTreeOrder::next_batch() {
  collect();
  while (!levels_.empty()) {
    Level& level = levels_.back();
    const bool is_deep = levels_.size() > 1;
    if (!found_.empty() &&
        (is_deep || found_.size() >= plan_->most_queued || level.next == level.size)) {
      push_level();
    } else if (level.next == level.size) {
      finished_ = level.losses + 1;
      levels_.pop_back();
    } else {
      begin_ = level.next;
      level.next +=
          std::min({level.size - begin_, most_, is_deep ? kDeepBatch : plan_->most_queued});
      return level.next - begin_;
    }
  }
  return 0;
}

std::optional<ClassPath> ClassTreeOrder::at(std::size_t position) const {
  return class_of(levels_.back(), begin_ + position);
}

void ClassTreeOrder::learn(Tried&& tried) {
  if (tried.decisions.empty() || (tried.failed && !plan_->past_failures)) return;
  const Level& level = levels_.back();
  Queued queued{.parent = begin_ + tried.position};
  if (const ClassPath& path = tried.path; path.split) {
    queued.group = {split_of(level.splits, queued.parent).group.first,
                    path.split->decisions[path.index]};
  }
  queued.split = std::make_shared<Split>(Split{tried.path, std::move(tried.decisions)});
  outputs_[tried.worker].splits.push_back(std::move(queued));
}

double ClassTreeOrder::share(std::size_t done) const {
  return static_cast<double>(begin_ + done) / static_cast<double>(levels_.back().size);
}

void ClassTreeOrder::collect() {
  std::vector<Queued> batch;
  for (WorkerOutput& output : outputs_) {
    std::ranges::move(std::exchange(output.splits, {}), std::back_inserter(batch));
  }
  std::ranges::sort(batch, {}, &Queued::parent);
  batch.erase(std::ranges::unique(batch, {}, &Queued::parent).begin(), batch.end());
  for (Queued& queued : batch) {
    queued.end = (found_.empty() ? 0 : found_.back().end) + queued.split->decisions.size();
    found_.push_back(std::move(queued));
  }
}

void ClassTreeOrder::push_level() {
  Level level{.losses = levels_.back().losses + 1, .splits = std::exchange(found_, {})};
  if (plan_->bound && level.losses > *plan_->bound) {
    beyond_bound_ = std::move(level.splits);
    return;
  }
  std::ranges::stable_sort(level.splits, {}, &Queued::group);
  std::pair<std::size_t, sim::EffectId> last_group;
  std::size_t number = 0;
  for (Queued& queued : level.splits) {
    if (std::exchange(last_group, queued.group) != queued.group) ++number;
    queued.group.first = number;
    queued.end = level.size += queued.split->decisions.size();
  }
  if (levels_.size() == 1 && levels_.front().next == levels_.front().size) {
    levels_.clear();
    assign_if_enough(level);
  }
  levels_.push_back(std::move(level));
}

void ClassTreeOrder::assign_if_enough(Level& level) {
  if (sharding_->is_whole() || assignment_ != 0 || !sharding_->enough_subtrees(level.size)) return;
  level.is_assigned = true;
  assignment_ = hash_mix(level.losses, level.size);
  for (const Queued& queued : level.splits) {
    assignment_ += child_of(queued.split, queued.split->decisions.size() - 1).digest();
  }
}

const ClassTreeOrder::Queued& ClassTreeOrder::split_of(const std::vector<Queued>& splits,
                                                       std::size_t number) {
  return *std::ranges::upper_bound(splits, number, {}, &Queued::end);
}

ClassPath ClassTreeOrder::child_in(const std::vector<Queued>& splits, std::size_t number) {
  const Queued& queued = split_of(splits, number);
  return child_of(queued.split, queued.split->decisions.size() - (queued.end - number));
}

std::optional<ClassPath> ClassTreeOrder::class_of(const Level& level, std::size_t number) const {
  ClassPath path = level.losses == 0 ? roots_->at(number) : child_in(level.splits, number);
  if (path.is_root() && (roots_->settled(path) || roots_->implied(path))) return std::nullopt;
  if (level.is_assigned && !sharding_->owns(path)) return std::nullopt;
  return path;
}

std::size_t ClassTreeOrder::waiting() const {
  std::size_t count = found_.empty() ? 0 : found_.back().end;
  for (const Level& level : levels_) count += level.size - level.next;
  return count;
}

std::optional<ClassPath> ClassTreeOrder::waiting_class(std::size_t number) const {
  for (const Level& level : levels_) {
    if (number < level.size - level.next) return class_of(level, level.next + number);
    number -= level.size - level.next;
  }
  return child_in(found_, number);
}

std::map<sim::InodeId, std::uint64_t> ClassTreeOrder::waiting_by_inode(
    const sim::Effects& effects) const {
  std::map<sim::InodeId, std::uint64_t> counts;
  const auto count = [&](const std::vector<Queued>& splits) {
    for (const Queued& queued : splits) {
      for (const sim::EffectId id : queued.split->decisions) {
        ++counts[effects.cells[effects.effects[id].cell].inode];
      }
    }
  };
  for (const Level& level : levels_) count(level.splits);
  count(found_);
  count(beyond_bound_);
  return counts;
}

}  // namespace walcrash::search
