#include "walcrash/search/order/all.h"

#include <algorithm>

namespace walcrash::search {
namespace {

// A proof that ends within both of these needs no estimate.
constexpr std::uint64_t kRunsBeforeEstimate = 48;
constexpr std::uint64_t kClassesBeforeEstimate = 100'000;
constexpr std::size_t kLeastBatchPerWorker = 16;
constexpr std::size_t kLargestBatch = std::size_t{1} << 16U;
// An estimate may be off by this factor, so only a proof that is larger still is ever given up.
constexpr double kUncertainty = 1000;
// Without a deadline, a proof is too large if it takes more than this.
constexpr double kDay = 24 * 3600;

}  // namespace

AllOrder::AllOrder(const SearchContext& context, const Plan& plan, const RootClasses& roots,
                   const Sharding& sharding)
    : context_(&context),
      plan_(&plan),
      roots_(&roots),
      sharding_(&sharding),
      tree_(plan, roots, sharding, context.states.workers()),
      runs_before_(context.answers->runs()) {}

std::size_t AllOrder::next_batch() {
  account_for_batch();
  if (!descents_ && wants_estimate()) {
    const double enough = kUncertainty * seconds_left() / seconds_per_class();
    descents_.emplace(tree_, in_tree_.classes, enough);
  }
  if (descents_) {
    if (start(*descents_) > 0) return batch_;
    take_estimate(descents_->classes());
    descents_.reset();
  }
  gave_up_ = far_too_large_ && far_too_large_->seconds() >= plan_->patience && tree_.waiting() > 0;
  if (gave_up_) return 0;
  if (random_ && random_seconds_ <= in_tree_.seconds && tree_.waiting() > 0 &&
      start(*random_) > 0) {
    return batch_;
  }
  // Batches grow with the search, but stay short where they take turns.
  const std::size_t least = kLeastBatchPerWorker * context_->states.workers();
  const auto in_a_second = static_cast<std::size_t>(1 / seconds_per_class());
  const std::size_t grown = std::min(in_tree_.classes, random_ ? in_a_second : kLargestBatch);
  tree_.limit_batches(plan_->estimates ? std::max(least, grown) : kLargestBatch);
  return start(tree_);
}

void AllOrder::learn(Tried&& tried) {
  if (turn_ == &tree_) tried_.add(tried.worker);
  turn_->learn(std::move(tried));
}

double AllOrder::share(std::size_t done) const {
  if (expected_classes_ == 0) return turn_ == &tree_ && !plan_->estimates ? tree_.share(done) : 0;
  return std::min(static_cast<double>(tried_.total()) / expected_classes_, 0.99);
}

void AllOrder::describe(Coverage& coverage) const {
  if (tree_.met_bound()) coverage.end = Coverage::End::kBound;
  if (gave_up_) coverage.end = Coverage::End::kTooLarge;
  coverage.losses_below = tree_.losses_below();
  coverage.random_states = random_ ? random_->tried() : 0;
  if (tree_.waiting() > 0) coverage.too_large = too_large_;
  coverage.assignment = tree_.assignment();
  coverage.waiting_by_inode = tree_.waiting_by_inode(context_->effects());
}

void AllOrder::account_for_batch() {
  if (turn_ == &tree_) {
    in_tree_ = {in_tree_.seconds + batch_time_.seconds(), tried_.total()};
    tree_.collect();
  } else if (random_ && turn_ == &*random_) {
    random_seconds_ += batch_time_.seconds();
  }
}

// An estimate that the search has overtaken is made again.
bool AllOrder::wants_estimate() const {
  if (!plan_->estimates || plan_->bound || too_large_ || tree_.waiting() == 0) return false;
  if (expected_classes_ > 0) return static_cast<double>(in_tree_.classes) > expected_classes_;
  return context_->answers->runs() - runs_before_ >= kRunsBeforeEstimate ||
         in_tree_.classes >= kClassesBeforeEstimate;
}

void AllOrder::take_estimate(double classes) {
  const Estimate rest{classes, classes * seconds_per_class()};
  expected_classes_ = static_cast<double>(in_tree_.classes) + std::max(classes, 1.0);
  if (rest.seconds <= seconds_left()) return;
  too_large_ = rest;
  if (plan_->on_too_large) plan_->on_too_large(rest);
  if (rest.seconds > kUncertainty * seconds_left()) far_too_large_.emplace();
  random_seconds_ = in_tree_.seconds;
  random_.emplace(*roots_, *sharding_, kLeastBatchPerWorker * context_->states.workers());
}

double AllOrder::seconds_left() const {
  return std::min(context_->deadline.seconds_left(), kDay);
}

double AllOrder::seconds_per_class() const {
  constexpr double kLeast = 1e-7;
  return std::max(in_tree_.seconds / static_cast<double>(in_tree_.classes + 1), kLeast);
}

std::size_t AllOrder::start(Order& order) {
  turn_ = &order;
  batch_time_ = {};
  return batch_ = order.next_batch();
}

}  // namespace walcrash::search
