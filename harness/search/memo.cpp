#include "walcrash/search/memo.h"

#include <algorithm>
#include <bit>
#include <memory>

namespace walcrash::search {

std::pair<Memo::Link*, Memo::Branch*> Memo::Branch::follow(const Exit& exit) {
  std::uint64_t way = (exit.reading.value + (std::uint64_t{exit.position} << 32U) + exit.position) *
                      0x9e3779b97f4a7c15U;
  for (Link* link = &exits;; way = std::rotl(way, 2)) {
    Branch* branch = *link;
    if (branch == nullptr || branch->entrance == exit) return {link, branch};
    link = &branch->siblings.at(way >> 62U);
  }
}

Memo::~Memo() {
  std::vector<Branch*> left{first_};
  while (!left.empty()) {
    const std::unique_ptr<Branch> branch(left.back());
    left.pop_back();
    if (!branch) continue;
    left.insert(left.end(), branch->siblings.begin(), branch->siblings.end());
    left.push_back(branch->exits);
  }
}

std::optional<CheckOutcome> Memo::recall(sim::Prober& state, std::vector<sim::Probe>& reads) const {
  // A fork that was passed, to come back to if the way ahead leads nowhere.
  struct Detour {
    const Branch* from;
    Branch* to;
    std::size_t reads;  // how many came before `from`
  };
  reads.clear();
  std::vector<Detour> detours;
  for (Branch* branch = first_; branch != nullptr;) {
    const std::size_t before = reads.size();
    Exit exit;
    for (const Reading& reading : branch->readings) {
      exit.reading = {reading.probe, state.value(reading.probe)};
      reads.push_back(reading.probe);
      if (exit.reading.value != reading.value) break;
      ++exit.position;
    }
    if (exit.position == branch->readings.size()) return branch->outcome;

    for (Branch* fork = branch->forks; fork != nullptr; fork = fork->next_fork) {
      if (fork->entrance.position <= exit.position) detours.push_back({branch, fork, before});
    }
    for (branch = branch->follow(exit).second; branch == nullptr && !detours.empty();
         detours.pop_back()) {
      const auto [from, to, count] = detours.back();
      const auto& [position, reading] = to->entrance;
      if (state.value(reading.probe) != reading.value) continue;
      reads.resize(count);
      for (std::uint32_t i = 0; i < position; ++i) reads.push_back(from->readings[i].probe);
      reads.push_back(reading.probe);
      branch = to;
    }
  }
  return std::nullopt;
}

std::size_t Memo::remember(sim::Prober& state, std::span<const sim::Probe> reads,
                           CheckOutcome outcome) {
  thread_local std::vector<Reading> run;  // allocating it would take as long as the rest
  run.clear();
  for (const sim::Probe& probe : reads) run.push_back({probe, state.value(probe)});
  run.emplace_back();
  outcome.first.answer.reset();
  for (Ending& ending : outcome.after_second_crash) ending.answer.reset();

  auto rest = run.begin();
  Link* link = &first_;
  Branch* parent = nullptr;
  Exit exit;
  for (Branch* branch = first_; branch != nullptr; std::tie(link, branch) = branch->follow(exit)) {
    const auto [theirs, ours] =
        std::mismatch(branch->readings.begin(), branch->readings.end(), rest, run.end());
    if (ours == run.end()) return 0;
    parent = branch;
    exit = {static_cast<std::uint32_t>(theirs - branch->readings.begin()), *ours};
    rest = ours + 1;
  }
  auto made = std::make_unique<Branch>();
  made->entrance = exit;
  made->readings.assign(rest, run.end());
  made->outcome = std::move(outcome);
  if (Branch* none = nullptr; !link->compare_exchange_strong(none, made.get())) {
    return remember(state, reads, std::move(made->outcome));  // another thread took the place
  }
  Branch* added = made.release();
  if (parent != nullptr && parent->readings[exit.position].probe != exit.reading.probe) {
    added->next_fork = parent->forks;
    while (!parent->forks.compare_exchange_weak(added->next_fork, added)) {
    }
  }
  return (added->readings.size() * sizeof(Reading)) + sizeof(Branch);
}

}  // namespace walcrash::search
