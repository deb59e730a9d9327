#include "walcrash/search/search.h"

namespace walcrash::search {
namespace {

using End = Coverage::End;
using sim::Fate;

// The losses' end goes alone for this many classes: its findings are the smallest as they come.
constexpr std::uint64_t kHeadStart = 256;
// A failure from the survivors' end is costly to shrink, and the other end will meet it again.
constexpr std::size_t kSurvivorFailures = 3;

std::vector<std::uint32_t> points_from(const sim::Effects& effects, std::size_t event) {
  std::vector<std::uint32_t> points;
  for (std::uint32_t i = 0; i < effects.points.size(); ++i) {
    if (effects.points[i].events >= event) points.push_back(i);
  }
  return points;
}

class Search {
 public:
  Search(SearchContext& inquiry, const Plan& plan, std::vector<std::uint32_t> points)
      : inquiry_(&inquiry), plan_(&plan), losses_(inquiry, Fate::kKept, std::move(points)) {}

  Coverage run() {
    Coverage coverage;
    while (coverage.end == End::kComplete && losses_.waiting() > 0) {
      if (plan_->shard && coverage.deal == 0) {
        coverage.deal = losses_.deal(*plan_->shard).value_or(0);
      }
      Frontier* next = choose();
      coverage.end = next == nullptr ? End::kBound : advance(*next);
    }
    coverage.skipped_states = losses_.skipped_states();
    coverage.losses_below = losses_.departures();
    coverage.survivors_below = survivors_ ? survivors_->departures() : 0;
    coverage.classes = losses_.explored() + (survivors_ ? survivors_->explored() : 0);
    if (coverage.end != End::kStopped) coverage.waiting_by_inode = losses_.waiting_by_inode();
    return coverage;
  }

 private:
  bool may_advance(const Frontier& frontier) const {
    return frontier.waiting() > 0 && (!plan_->bound || frontier.departures() <= *plan_->bound);
  }

  // The end that will have done less. Only the losses' end has to finish for a proof.
  Frontier* choose() {
    const auto after_next = [](const Frontier& end) { return end.explored() + end.waiting(); };
    const bool losses_open = may_advance(losses_);
    const bool alone =
        losses_open && (losses_.departures() < 2 || after_next(losses_) < kHeadStart);
    if (plan_->both_ends && !plan_->shard && !alone) {
      if (!survivors_) survivors_.emplace(*inquiry_, Fate::kLost, losses_.open_points());
      // A quarter of the effort finds its bugs early enough, and costs a proof little.
      if (may_advance(*survivors_) &&
          (!losses_open || 4 * after_next(*survivors_) < after_next(losses_))) {
        return &*survivors_;
      }
    }
    return losses_open ? &losses_ : nullptr;
  }

  End advance(Frontier& frontier) {
    Failures failures{.losses = losses_.departures()};
    End end = End::kComplete;
    try {
      frontier.advance(plan_->bound, [&](const Class& which, const sim::StateClass& choice) {
        if (plan_->on_class) plan_->on_class(frontier, which, choice);
      });
    } catch (const OutOfTime&) {
      end = End::kOutOfTime;
    }
    for (const Class& failure : frontier.take_failures()) {
      Case found{failure.check, inquiry_->effects().points[failure.point], failure.departures()};
      if (&frontier != &losses_) {
        if (failures.cases.size() == kSurvivorFailures) break;
        sim::StateClass& choice = inquiry_->states.of(0).choice;
        failure.load(choice, Fate::kLost);
        found.lost = choice.root_losses();
      }
      failures.cases.push_back(std::move(found));
    }
    if (!failures.cases.empty() && !plan_->on_failures(failures)) return End::kStopped;
    return end;
  }

  SearchContext* inquiry_;
  const Plan* plan_;
  Frontier losses_;
  std::optional<Frontier> survivors_;
};

}  // namespace

Coverage search(SearchContext& inquiry, const Plan& plan) {
  std::vector<std::uint32_t> points = points_from(inquiry.effects(), plan.from_event);
  const std::size_t count = points.size();
  Coverage coverage = Search(inquiry, plan, std::move(points)).run();
  coverage.crash_points = count;
  return coverage;
}

}  // namespace walcrash::search
