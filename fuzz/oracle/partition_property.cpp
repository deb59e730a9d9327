// The one property that looks inside the search: its classes are sets of the simulator's effects.
#include <algorithm>

#include "oracle/properties.h"
#include "oracle/reader.h"
#include "walcrash/search/search.h"

namespace walcrash::oracle {
namespace {

using sim::EffectId;
using sim::Fate;

// A class: the fate of each effect that is in flight at its point.
using Fates = std::vector<Fate>;

class Census {
 public:
  Census(const Case& given, const sim::EffectsPtr& effects, const sim::CrashPoint& point,
         const Reader& reader)
      : given_(given), point_(point), reader_(reader), state_(effects) {
    state_.state_class.reset(point);
    in_flight_ = state_.state_class.in_flight();
  }

  // Visits every closed set of effects, by fixing the first free one each way.
  void count(const std::vector<Fates>& classes, const Fates& decided = {}) {
    load(decided);
    Fates fates;
    for (const EffectId id : in_flight_) fates.push_back(state_.state_class.fate(id));
    const auto free = std::ranges::find(fates, Fate::kFree);
    if (free == fates.end()) return place(classes, fates);
    for (const Fate fate : {Fate::kKept, Fate::kLost}) {
      *free = fate;
      count(classes, fates);
    }
  }

 private:
  void load(const Fates& fates) {
    state_.state_class.reset(point_);
    for (std::size_t i = 0; i < fates.size(); ++i) {
      if (fates[i] != Fate::kFree) state_.state_class.fix(in_flight_[i], fates[i]);
    }
  }

  void place(const std::vector<Fates>& classes, const Fates& state) {
    const auto holds = [&](const Fates& fixed) {
      return std::ranges::equal(fixed, state,
                                [](Fate a, Fate b) { return a == Fate::kFree || a == b; });
    };
    const auto homes = std::ranges::count_if(classes, holds);
    if (homes != 1) {
      given_.refute("after {} calls, {} classes hold\n{}", point_.events, homes,
                    describe(read_state(state_.unnoted)));
    }
    const std::uint64_t outcome = reader_.read(state_.unnoted);
    const auto home = std::ranges::find_if(classes, holds) - classes.begin();
    if (outcomes_.try_emplace(home, outcome).first->second != outcome) {
      given_.refute("after {} calls, the checker tells this state from the rest of its class:\n{}",
                    point_.events, describe(read_state(state_.unnoted)));
    }
  }

  const Case& given_;
  sim::CrashPoint point_;
  const Reader& reader_;
  sim::State state_;
  std::vector<EffectId> in_flight_;
  std::map<std::ptrdiff_t, std::uint64_t> outcomes_;  // by class
};

}  // namespace

void check_partition(const Case& given) {
  const Reader reader{.seed = given.seed, .steps = 2 + static_cast<unsigned>(given.seed % 14)};
  const sim::EffectsPtr effects = sim::derive_effects(std::make_shared<sim::Catalog>(given.trace),
                                                      given.model, {.sector = given.sector});
  // Half of the cases fill the memory for answers, and half the queue.
  const std::size_t memory = given.seed % 2 == 0 ? std::size_t{1} << 20U : 300;
  const std::size_t most_queued = given.seed / 2 % 2 == 0 ? 1000 : 1 + (given.seed % 3);
  search::Answers answers(
      1,
      [&](const search::Question& question) {
        reader.read(question.state->view);
        return search::CheckOutcome{};
      },
      memory);
  const search::Judge judge;
  search::SearchContext context{{effects, 1}, &answers, &judge};
  std::vector<std::vector<Fates>> classes(effects->points.size());
  sim::StateClass whole(effects);
  search::Plan plan{
      .first_rung = search::Rung::kAll, .estimates = false, .most_queued = most_queued};
  plan.on_class = [&](search::Rung /*rung*/, double /*share*/, const search::ClassPath& path,
                      const sim::StateClass& narrowed) {
    whole.reset(narrowed.point());
    Fates& fates = classes.at(path.point).emplace_back();
    for (const EffectId id : whole.in_flight()) fates.push_back(narrowed.fate(id));
  };
  search::Search search(context, plan);
  search.next_failures(search::Rung::kAll);
  if (search.coverage().covered != search::Rung::kAll) given.refute("the search did not finish");
  for (std::size_t i = 0; i < classes.size(); ++i) {
    if (!effects->points[i].implied)
      Census(given, effects, effects->points[i], reader).count(classes[i]);
  }
}

}  // namespace walcrash::oracle
