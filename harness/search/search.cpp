// An example. A program replaces f and says so, with three effects in flight at the last point:
//
//     w  the data of t      s  the size of t      r  the rename of t to f
//
// The check reads the name f, then that file's size, then its bytes. There are eight states, but
// an answer holds for every state that agrees on what was read. So after each try, the effects that
// decided a read are fixed at the fate that they had, and the others stay free:
//
//     rung    state tried   the check reads           so its answer holds for    runs
//     plug    -  -  -       f is the old file         r lost: four states        1
//             w  s  r       f is t, with its bytes    that state alone           2
//     edges   w  s  -       the largest without r     remembered
//             w  -  r       f is t, and empty         s lost and r kept: two     3
//             -  s  r       f is t, full of zeros     that state alone           4
//             -  -  r       the smallest with r       remembered
//
// The smallest states with w and with s are never tried, since the first try left both free. Then
// `all` starts from "w s r" again, whose decisions were r, s and w. They split the rest into three
// classes: r lost; r kept and s lost; both kept and w lost. Each is tried and split in the same
// way, until none is left. Here all three are remembered, and four runs have judged eight states.
#include "walcrash/search/search.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/search/order/edges.h"
#include "walcrash/search/order/plug.h"

namespace walcrash::search {
namespace {

using End = Coverage::End;

// The first failure is returned alone. A caller who goes on gets more and more at a time.
constexpr std::size_t kMostFailuresAtOnce = 4096;

Rung rung_at(int step, Rung from) {
  return static_cast<Rung>(static_cast<int>(from) + step);
}

CheckedState member_of(const ClassPath& path, const sim::StateClass& loaded) {
  const bool flips_are_losses = path.default_fate == sim::Fate::kKept && path.seed == 0;
  return {path.check, loaded.point(), flips_are_losses ? path.flips() : loaded.root_losses()};
}

}  // namespace

Search::Search(SearchContext& context, Plan plan)
    : context_(&context),
      plan_(std::move(plan)),
      roots_(context.effects(), context.answers->checks(), plan_),
      sharding_(plan_.shard, roots_),
      finished_(rung_at(-1, plan_.first_rung)),
      coverage_{.crash_points = roots_.points()} {
  // Only true reads tell whether a check depends on a cell whose versions are not all listed.
  plan_.rough &= std::ranges::none_of(context.effects().effects, &sim::Effect::coarse);
}

std::vector<Failure> Search::next_failures(Rung top) {
  while (finished_ < top && coverage_.end == End::kNotYet) {
    if (batch_.begin == batch_.end && !start_batch()) continue;
    Swept swept = sweep(batch_, context_->states.workers(),
                        [&](unsigned worker, std::size_t at) { return try_class(worker, at); });
    batch_.begin = swept.end;
    if (swept.out_of_time) coverage_.end = End::kOutOfTime;
    if (swept.failures.empty()) continue;
    batch_.enough_failures = std::min(2 * batch_.enough_failures, kMostFailuresAtOnce);
    return std::move(swept.failures);
  }
  return {};
}

// Returns false where a rung ends instead.
bool Search::start_batch() {
  if (rung_ <= finished_) {
    rung_ = rung_at(1, finished_);
    if (rung_ == Rung::kEdges && plan_.bound == 0U) {
      finished_ = rung_;
      return false;
    }
    order_ = order_of(rung_);
  }
  batch_.begin = 0;
  batch_.end = order_->next_batch();
  done_before_batch_ = positions_done_.total();
  if (batch_.end > 0) {
    batch_.in_order = order_->likeliest_first();
    return true;
  }
  if (all_ != nullptr) all_->describe(coverage_);
  finished_ = rung_;
  // The states of `plug` do not depend on the versions between.
  const bool is_whole = coverage_.end == End::kNotYet && (rung_ == Rung::kPlug || !skipped_states_);
  if (is_whole) coverage_.covered = rung_;
  return false;
}

std::optional<Failure> Search::try_class(unsigned worker, std::size_t position) {
  positions_done_.add(worker);
  const std::optional<ClassPath> path = order_->at(position);
  if (!path || (plan_.intact_only && path->default_fate == sim::Fate::kLost)) return std::nullopt;

  sim::State& state = context_->states.of(worker);
  path->load(state.state_class);
  const bool rough =
      plan_.rough && (plan_.intact_only || (rung_ == Rung::kEdges && !path->is_root()));
  const Question question{worker, path->check, &state, context_->deadline, rough};
  thread_local std::vector<sim::Probe> spare;  // allocating it would take as long as a look-up
  std::vector<sim::Probe> reads = std::move(spare);
  const CheckOutcome outcome = context_->ask(question, reads);
  classes_.add(worker);
  std::optional<Failure> failure;
  if (const auto objection = context_->judge->objection(question, outcome)) {
    failure = {member_of(*path, state.state_class), objection->symptom, objection->ending->recrash,
               order_->rank(position)};
  }

  std::vector<sim::EffectId> decisions = context_->narrow(state, reads);
  spare = std::move(reads);
  const auto& effects = context_->effects().effects;
  if (std::ranges::any_of(decisions, [&](sim::EffectId id) { return effects[id].coarse; })) {
    skipped_states_ = true;
  }
  // A failure that comes second to another is met again, so its root must stay open.
  if (path->is_root() && decisions.empty() && !failure) roots_.settle(*path);
  if (plan_.on_class) {
    const std::size_t done = std::min(positions_done_.total() - done_before_batch_, batch_.end);
    plan_.on_class(rung_, order_->share(done), *path, state.state_class);
  }
  order_->learn(
      {worker, position, *path, state.state_class, std::move(decisions), failure.has_value()});
  return failure;
}

std::unique_ptr<Order> Search::order_of(Rung rung) {
  const sim::Effects& effects = context_->effects();
  if (rung == Rung::kPlug) return std::make_unique<PlugOrder>(effects, roots_, sharding_);
  if (rung == Rung::kEdges) {
    return std::make_unique<EdgesOrder>(effects, roots_, sharding_, context_->states.workers());
  }
  ensure(rung == Rung::kAll, "the ladder has three rungs");
  auto all = std::make_unique<AllOrder>(*context_, plan_, roots_, sharding_);
  all_ = all.get();
  return all;
}

Coverage Search::coverage() const {
  Coverage coverage = coverage_;
  if (all_ != nullptr && finished_ < Rung::kAll) all_->describe(coverage);
  if (coverage_.end == End::kOutOfTime) coverage.end = End::kOutOfTime;
  if (order_ && finished_ == Rung::kEdges && plan_.bound == 0U && all_ == nullptr)
    coverage.end = End::kBound;
  coverage.classes = classes_.total();
  coverage.skipped_states = skipped_states_;
  return coverage;
}

}  // namespace walcrash::search
