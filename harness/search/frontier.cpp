#include "walcrash/search/frontier.h"

#include <algorithm>
#include <set>

#include "walcrash/base/hash.h"
#include "walcrash/base/parallel.h"

namespace walcrash::search {
namespace {

// Past this many queued splits, the search goes depth first, which needs no memory.
constexpr std::size_t kMaxQueuedSplits = 1'000'000;
constexpr std::size_t kMaxFailuresPerWorker = 100'000;
// Subtrees differ much in size, so it takes many for the shares to come out even.
constexpr std::size_t kClassesPerShard = 64;
constexpr std::size_t kChecksPerShard = 8;

// Without pruning, every effect in flight is a decision.
std::vector<sim::EffectId> pin_everything(sim::StateClass& choice) {
  std::vector<sim::EffectId> decisions;
  for (const sim::EffectId id : choice.in_flight()) {
    if (choice.fate(id) != sim::Fate::kFree) continue;
    choice.fix(id, choice.lean());
    decisions.push_back(id);
  }
  return decisions;
}

}  // namespace

Frontier::Frontier(SearchContext& inquiry, sim::Fate lean, std::vector<std::uint32_t> points)
    : inquiry_(&inquiry),
      lean_(lean),
      points_(std::move(points)),
      harvests_(inquiry.states.workers()) {}

void Frontier::advance(std::optional<unsigned> bound, const Visit& visit) {
  const std::size_t room = kMaxQueuedSplits / harvests_.size();
  parallel_for(waiting(), inquiry_->states.workers(), [&](unsigned worker, std::size_t number) {
    const auto [which, kin] = waiting_class(number);
    if (!owns(which)) return;
    SplitPtr split = explore(worker, which, visit);
    if (!split) return;
    if (harvests_[worker].splits.size() < room) {
      const sim::EffectId last =
          which.split ? which.split->decisions[which.index] : sim::EffectId{};
      harvests_[worker].splits.push_back({{kin, last}, number, std::move(split)});
    } else {
      explore_below(worker, std::move(split), bound, visit);
    }
  });
  queue_harvest();
  dealing_.reset();
  explored_before_ = explored();
  ++departures_;
}

void Frontier::queue_harvest() {
  std::vector<Found> next;
  for (Harvest& harvest : harvests_) {
    std::ranges::move(std::exchange(harvest.splits, {}), std::back_inserter(next));
  }
  std::ranges::sort(next, {}, [](const Found& found) { return std::tie(found.kin, found.parent); });
  queue_.clear();
  std::size_t kin = 0;
  std::size_t end = 0;
  for (std::size_t i = 0; i < next.size(); ++i) {
    if (next[i].kin != next[kin].kin) kin = i;
    end += next[i].split->decisions.size();
    queue_.push_back({std::move(next[i].split), kin, end});
  }
}

std::optional<std::uint64_t> Frontier::deal(result::Shard shard) {
  const bool by_check = inquiry_->answers->checks() >= kChecksPerShard * shard.count;
  if (!by_check && waiting() < kClassesPerShard * shard.count) return std::nullopt;
  dealing_ = shard;
  std::uint64_t digest = hash_mix(departures_, waiting());
  for (const Queued& queued : queue_) {
    digest += child_of(queued.split, queued.split->decisions.size() - 1).digest();
  }
  return digest;
}

std::vector<Class> Frontier::take_failures() {
  std::vector<std::pair<std::vector<sim::EffectId>, Class>> keyed;
  for (Harvest& harvest : harvests_) {
    for (Class& failure : std::exchange(harvest.failures, {})) {
      keyed.emplace_back(failure.departures(), std::move(failure));
    }
  }
  std::ranges::sort(keyed, [](const auto& a, const auto& b) {
    return std::tie(a.second.point, a.first, a.second.check) <
           std::tie(b.second.point, b.first, b.second.check);
  });
  std::vector<Class> failures;
  failures.reserve(keyed.size());
  for (auto& [departures, failure] : keyed) failures.push_back(std::move(failure));
  return failures;
}

std::size_t Frontier::waiting() const {
  if (departures_ == 0) return points_.size() * inquiry_->answers->checks();
  return queue_.empty() ? 0 : queue_.back().end;
}

std::vector<std::uint32_t> Frontier::open_points() const {
  std::set<std::uint32_t> open;
  for (const Queued& queued : queue_) open.insert(queued.split->parent.point);
  return {open.begin(), open.end()};
}

std::map<sim::InodeId, std::uint64_t> Frontier::waiting_by_inode() const {
  const sim::Effects& all = inquiry_->effects();
  std::map<sim::InodeId, std::uint64_t> counts;
  for (const Queued& queued : queue_) {
    for (const sim::EffectId id : queued.split->decisions)
      ++counts[all.cells[all.effects[id].cell].inode];
  }
  return counts;
}

std::pair<Class, std::size_t> Frontier::waiting_class(std::size_t number) const {
  if (departures_ == 0) {
    const std::size_t checks = inquiry_->answers->checks();
    return {{static_cast<std::uint32_t>(number % checks), points_[number / checks]}, 0};
  }
  const auto& [split, kin, end] = *std::ranges::upper_bound(queue_, number, {}, &Queued::end);
  return {child_of(split, split->decisions.size() - (end - number)), kin};
}

// Classes that may share answers go to one shard: those of one check, or else those of neighbouring
// crash points, or with the same losses.
bool Frontier::owns(const Class& which) const {
  if (!dealing_) return true;
  std::uint64_t key = which.check;
  if (inquiry_->answers->checks() < kChecksPerShard * dealing_->count) {
    if (!which.split) key += which.point / 4;
    for (const sim::EffectId id : which.departures()) key = hash_mix(key, index_of(id));
  }
  return (key % dealing_->count) + 1 == dealing_->index;
}

Frontier::SplitPtr Frontier::explore(unsigned worker, const Class& which, const Visit& visit) {
  if (inquiry_->deadline.passed()) throw OutOfTime();
  Harvest& harvest = harvests_[worker];
  sim::State& state = inquiry_->states.of(worker);
  which.load(state.choice, lean_);
  const Question question{worker, which.check, &state, inquiry_->deadline};
  const Outcome outcome = inquiry_->prune ? inquiry_->answers->get(question, harvest.reads)
                                          : inquiry_->answers->run(question);
  explored_.add(worker);
  const bool failed =
      inquiry_->judge->objection(which.check, state.choice.point(), outcome) != nullptr;
  if (failed && harvest.failures.size() < kMaxFailuresPerWorker) {
    harvest.failures.push_back(which);
  } else if (failed) {
    skipped_states_ = true;
  }
  std::vector<sim::EffectId> decisions =
      inquiry_->prune ? state.prober.pin(harvest.reads) : pin_everything(state.choice);
  visit(which, state.choice);
  if (failed || decisions.empty()) return nullptr;
  const auto is_coarse = [&](sim::EffectId id) { return inquiry_->effects().effects[id].coarse; };
  if (std::ranges::any_of(decisions, is_coarse)) skipped_states_ = true;
  return std::make_shared<Split>(Split{which, std::move(decisions)});
}

void Frontier::explore_below(unsigned worker, SplitPtr top, std::optional<unsigned> bound,
                             const Visit& visit) {
  std::vector<std::pair<SplitPtr, std::size_t>> way{{std::move(top), 0}};
  while (!way.empty()) {
    throw_if_interrupted();
    auto& [split, next] = way.back();
    const bool too_deep = bound && departures_ + way.size() > *bound;
    if (too_deep) skipped_states_ = true;
    if (too_deep || next == split->decisions.size()) {
      way.pop_back();
    } else if (SplitPtr below = explore(worker, child_of(split, next++), visit)) {
      way.emplace_back(std::move(below), 0);
    }
  }
}

}  // namespace walcrash::search
