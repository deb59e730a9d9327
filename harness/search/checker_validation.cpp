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

[[noreturn]] void fail_unrepeatable(const std::string& name, const Ending& last) {
  fail(
      "the checker `{}` is not repeatable: it answered differently on one state. Make it depend on "
      "the state and the marks alone{}",
      name, with_output(last));
}

// Up to `count` numbers below `size`, evenly spread, the last among them.
std::vector<std::size_t> spread(std::size_t size, std::size_t count) {
  count = std::min(count, size);
  std::vector<std::size_t> picked;
  for (std::size_t i = 1; i <= count; ++i) picked.push_back((i * size / count) - 1);
  return picked;
}

Question at_start(SearchContext& context, unsigned worker, std::size_t check) {
  sim::State& state = context.states.of(worker);
  state.state_class.reset(context.effects().point_after(0));
  return {worker, check, &state, context.deadline};
}

struct Spot {
  ClassPath which;
  Ending expected;
  std::vector<sim::EffectId> decisions;
  bool has_free_effects = false;
};

// Leaves the worker's state_class narrowed to the states that the class's answer holds for.
Spot narrow(SearchContext& context, unsigned worker, const ClassPath& which) {
  sim::State& state = context.states.of(worker);
  which.load(state.state_class);
  std::vector<sim::Probe> reads;
  Spot spot{which,
            context.answers->get({worker, which.check, &state, context.deadline}, reads).first};
  spot.decisions = state.prober.pin(reads);
  spot.has_free_effects = std::ranges::any_of(state.state_class.in_flight(), [&](sim::EffectId id) {
    return state.state_class.fate(id) == Fate::kFree;
  });
  return spot;
}

void verify(SearchContext& context, unsigned worker, const ClassPath& which,
            const std::string& name) {
  const Spot spot = narrow(context, worker, which);
  sim::State& state = context.states.of(worker);
  for (const Fate fate : {Fate::kLost, Fate::kKept}) {
    state.state_class.set_default_fate(fate);
    const Question question{worker, which.check, &state, context.deadline};
    const Ending ending = context.answers->run(question).first;
    if (!ending.same_as(spot.expected)) fail_inconsistent(context, question, name, ending);
    // Only without a decision can the answer have come from the member that loses all.
    if (!spot.decisions.empty()) return;
  }
}

}  // namespace

void fail_inconsistent(SearchContext& context, const Question& question, const std::string& name,
                       const Ending& ending) {
  const Ending again = context.answers->run(question).first;
  if (!again.same_as(ending)) fail_unrepeatable(name, again);
  fail(
      "the checker `{}` answered differently on crash states that agree on all that it was seen to "
      "read. Either it is not repeatable, or something escaped the trace of its reads, such as a "
      "server that was started earlier, or a timestamp. Start all that it needs in the checker{}",
      name, with_output(ending));
}

std::vector<OrdinaryLines> validate_start(SearchContext& context,
                                          std::span<const std::string> names) {
  // The last one is the first check again.
  std::vector<Ending> endings(names.size() + 1);
  parallel_for(endings.size(), context.states.workers(), [&](unsigned worker, std::size_t i) {
    const Question question = at_start(context, worker, i % names.size());
    if (i < names.size()) endings[i] = context.answers->get(question).first;
    if (!endings[i].answer) endings[i] = context.answers->run(question).first;
  });
  if (!endings.front().same_as(endings.back())) fail_unrepeatable(names.front(), endings.back());

  std::vector<OrdinaryLines> printed;
  for (std::size_t check = 0; check < names.size(); ++check) {
    printed.push_back(ordinary_lines(endings[check].answer->output));
    if (endings[check].ok) continue;
    const Ending again =
        check == 0 ? endings.back() : context.answers->run(at_start(context, 0, check)).first;
    if (again.ok) fail_unrepeatable(names[check], again);
    fail(
        "the checker `{}` rejects the starting directory, before any call and with no marks: it "
        "{}. A crash may leave just that state, so it must pass{}{}",
        names[check], again.answer->failure,
        again.answer->hung ? "; if it is only slow, raise --check-timeout" : "",
        with_output(again));
  }
  return printed;
}

void require_sight(SearchContext& context, std::span<const std::string> names) {
  for (std::size_t check = 0; check < names.size(); ++check) {
    // A shard has tried only some of the points.
    for (const sim::CrashPoint& point : context.effects().points) {
      if (!context.answers->saw_state(check)) context.answers->get(context.pose({check, point}));
    }
    if (context.answers->saw_state(check)) continue;
    fail(
        "the checker `{}` found no file of the crash state and read nothing that the workload "
        "changed, so it could not have failed. It starts in the state, which stands for the "
        "directory under test: check the paths that it uses",
        names[check]);
  }
}

namespace {

// Whether an observer prints otherwise at the end of a stretch between promises than at its start.
auto change_finder(Expectations& expected, std::size_t checks, Deadline deadline) {
  return [&expected, checks, deadline](std::size_t stretch) {
    const auto [begin, end] = expected.ends_of(stretch);
    for (Question question{.deadline = deadline}; question.check < checks; ++question.check) {
      if (!expected.intact(question, begin).same_as(expected.intact(question, end))) return true;
    }
    return false;
  };
}

}  // namespace

std::optional<std::string> marks_ahead_of_writes(Expectations& expected, std::size_t checks,
                                                 Deadline deadline) {
  const auto changes_in = change_finder(expected, checks, deadline);
  const std::vector<std::string>& marks = expected.catalog().marks;
  const std::size_t count = marks.size();
  if (count < 3 || !changes_in(count)) return std::nullopt;
  const std::size_t quiet = changes_in(count - 1) ? count - 2 : count - 1;
  if (changes_in(quiet)) return std::nullopt;
  const std::string shape = mask_names(marks[quiet]);
  for (std::size_t mark = count; mark-- > 0;) {
    if (mask_names(marks[mark]) != shape || !changes_in(mark)) continue;
    return fmt::format(
        "Marks seem to come before their work is written: the observer sees no change at \"{}\", "
        "and one after the last mark. It cannot tell what was still in memory, so compare the "
        "marks with the data in a --check.",
        marks[quiet]);
  }
  return std::nullopt;
}

void require_change_at_a_mark(Expectations& expected, std::size_t checks, Deadline deadline) {
  const auto changes_in = change_finder(expected, checks, deadline);
  const sim::Catalog& catalog = expected.catalog();
  std::size_t stretch = 0;
  while (stretch <= catalog.promises.size() && !changes_in(stretch)) ++stretch;
  if (catalog.marks.empty() || stretch < catalog.marks.size() || stretch > catalog.promises.size())
    return;
  fail(
      "the observer sees a change at none of the marks, only after the last, so the marks promise "
      "nothing and could not have been broken. If they acknowledge work, the workload has not "
      "written it by then. If they do not, send them to /dev/null or to standard error");
}

void spot_check(SearchContext& context, std::span<const std::string> names) {
  const std::size_t points = context.effects().points.size();
  std::vector<ClassPath> candidates;
  bool blind = true;
  for (const std::size_t number : spread(points * names.size(), kCandidates)) {
    const ClassPath root{.check = static_cast<std::uint32_t>(number / points),
                         .point = static_cast<std::uint32_t>(number % points)};
    // The others are another shard's.
    if (!context.answers->remembers(
            context.pose({root.check, context.effects().points[root.point]})))
      continue;
    const Spot spot = narrow(context, 0, root);
    if (spot.has_free_effects) candidates.push_back(spot.which);
    blind = blind && spot.decisions.empty();
  }
  const auto picked = spread(candidates.size(), blind ? kSpotsIfBlind : kSpots);
  parallel_for(picked.size(), context.states.workers(), [&](unsigned worker, std::size_t i) {
    const ClassPath& which = candidates[picked[i]];
    verify(context, worker, which, names[which.check]);
  });
}

}  // namespace walcrash::search
