#include "walcrash/search/checker_validation.h"

#include <algorithm>
#include <array>

#include "walcrash/base/error.h"
#include "walcrash/base/parallel.h"
#include "walcrash/base/text.h"
#include "walcrash/search/classes.h"

namespace walcrash::search {
namespace {

using sim::Fate;

constexpr std::size_t kCandidates = 256;
constexpr std::size_t kSpots = 6;
// A check that seems to read nothing in flight is the likeliest to read it some other way.
constexpr std::size_t kSpotsIfBlind = 32;

std::string with_output(const Ending& ending) {
  if (!ending.answer || trim(ending.answer->output).empty()) return {};
  return fmt::format(". It printed:\n{}", trim(ending.answer->output));
}

// Up to `count` numbers below `size`, evenly spread, the last among them.
std::vector<std::size_t> spread(std::size_t size, std::size_t count) {
  count = std::min(count, size);
  std::vector<std::size_t> picked;
  for (std::size_t i = 1; i <= count; ++i) picked.push_back((i * size / count) - 1);
  return picked;
}

Question at_start(SearchContext& inquiry, unsigned worker, std::size_t check) {
  sim::State& state = inquiry.states.of(worker);
  state.choice.reset(inquiry.effects().point_after(0));
  return {worker, check, &state, inquiry.deadline};
}

struct Spot {
  Class which;
  Ending expected;
  std::vector<sim::EffectId> decisions;
  bool has_free_effects = false;
};

// Leaves the worker's choice narrowed to the states that the class's answer holds for.
Spot narrow(SearchContext& inquiry, unsigned worker, const Class& which) {
  sim::State& state = inquiry.states.of(worker);
  which.load(state.choice, Fate::kKept);
  std::vector<sim::Probe> reads;
  Spot spot{which,
            inquiry.answers->get({worker, which.check, &state, inquiry.deadline}, reads).first};
  spot.decisions = state.prober.pin(reads);
  spot.has_free_effects = std::ranges::any_of(state.choice.in_flight(), [&](sim::EffectId id) {
    return state.choice.fate(id) == Fate::kFree;
  });
  return spot;
}

void verify(SearchContext& inquiry, unsigned worker, const Class& which, const std::string& name) {
  const Ending expected = narrow(inquiry, worker, which).expected;
  sim::State& state = inquiry.states.of(worker);
  const auto run = [&](Fate lean) {
    state.choice.set_lean(lean);
    return inquiry.answers->run({worker, which.check, &state, inquiry.deadline}).first;
  };
  const Ending other = run(Fate::kLost);
  if (other.same_as(expected)) return;
  if (const Ending again = run(Fate::kKept); !again.same_as(expected)) {
    fail_unrepeatable(name, again);
  }
  if (const Ending again = run(Fate::kLost); !again.same_as(other)) fail_unrepeatable(name, again);
  fail(
      "the checker `{}` answered differently on two crash states that agree on all that it was "
      "seen to read. Either it is not repeatable, or something escaped the trace of its reads, "
      "such as a server that was started earlier, or a timestamp. Start all that it needs in the "
      "checker{}",
      name, with_output(other));
}

}  // namespace

void fail_unrepeatable(const std::string& name, const Ending& last) {
  fail(
      "the checker `{}` is not repeatable: it answered differently on one state. Make it depend on "
      "the state and the marks alone{}",
      name, with_output(last));
}

void require_repeatable_start(SearchContext& inquiry, const std::string& name) {
  std::array<Ending, 2> endings;
  parallel_for(endings.size(), inquiry.states.workers(), [&](unsigned worker, std::size_t i) {
    const Question question = at_start(inquiry, worker, 0);
    endings.at(i) =
        (i == 0 ? inquiry.answers->get(question) : inquiry.answers->run(question)).first;
  });
  if (!endings[0].same_as(endings[1])) fail_unrepeatable(name, endings[1]);
}

void require_good_start(SearchContext& inquiry, std::span<const std::string> names) {
  parallel_for(names.size(), inquiry.states.workers(), [&](unsigned worker, std::size_t check) {
    const Question question = at_start(inquiry, worker, check);
    if (inquiry.answers->get(question).first.ok) return;
    const Ending again = inquiry.answers->run(question).first;
    if (again.ok) fail_unrepeatable(names[check], again);
    fail(
        "the checker `{}` rejects the starting directory, before any call and with no marks: it "
        "{}. "
        "A crash may leave just that state, so it must pass{}",
        names[check], again.answer->failure, with_output(again));
  });
}

void spot_check(SearchContext& inquiry, std::span<const std::string> names) {
  const std::size_t points = inquiry.effects().points.size();
  std::vector<Class> candidates;
  bool blind = true;
  for (const std::size_t number : spread(points * names.size(), kCandidates)) {
    Spot spot = narrow(inquiry, 0,
                       {.check = static_cast<std::uint32_t>(number / points),
                        .point = static_cast<std::uint32_t>(number % points)});
    if (spot.has_free_effects) candidates.push_back(spot.which);
    blind = blind && spot.decisions.empty();
  }
  const auto picked = spread(candidates.size(), blind ? kSpotsIfBlind : kSpots);
  parallel_for(picked.size(), inquiry.states.workers(), [&](unsigned worker, std::size_t i) {
    const Class& which = candidates[picked[i]];
    verify(inquiry, worker, which, names[which.check]);
  });
}

}  // namespace walcrash::search
