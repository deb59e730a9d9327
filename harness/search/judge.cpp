#include "walcrash/search/judge.h"

#include "walcrash/base/parallel.h"
#include "walcrash/search/context.h"

namespace walcrash::search {

std::array<std::size_t, 2> ends_of_stretch(const sim::Catalog& catalog, std::size_t promises) {
  const auto& all = catalog.promises;
  return {promises == 0 ? 0 : index_of(all[promises - 1]) + 1,
          promises < all.size() ? index_of(all[promises]) : catalog.trace->events.size()};
}

Judge::Judge(Answers& answers, const sim::EffectsPtr& effects, bool allow_rollback, unsigned jobs,
             Deadline deadline)
    : allow_rollback_(allow_rollback) {
  const std::size_t ends = 2 * (effects->catalog->promises.size() + 1);
  observed_.assign(answers.checks(), {.at = std::vector<Ending>(ends)});
  States states(effects, jobs);
  parallel_for(ends * answers.checks(), jobs, [&](unsigned worker, std::size_t item) {
    const std::size_t end = item / answers.checks();
    const std::size_t check = item % answers.checks();
    sim::State& state = states.of(worker);
    state.choice.reset(
        effects->point_after(ends_of_stretch(*effects->catalog, end / 2).at(end % 2)));
    const Ending ending = answers.get({worker, check, &state, deadline}).first;
    observed_[check].at[end] = {.ok = ending.ok, .observation = ending.observation};
  });
  for (auto& [at, first_at] : observed_) {
    for (std::size_t end = 0; end < ends; ++end) {
      if (at[end].ok) first_at.try_emplace(at[end].observation, end);
    }
  }
}

const Ending* Judge::objection(std::size_t check, const sim::CrashPoint& point,
                               const Outcome& outcome) const {
  if (!allows(check, point.promises, outcome.first)) return &outcome.first;
  for (const Ending& ending : outcome.after_second_crash) {
    if (!allows(check, point.promises, ending)) return &ending;
  }
  return nullptr;
}

bool Judge::allows(std::size_t check, std::size_t promise, const Ending& ending) const {
  if (!ending.ok || observed_.empty()) return ending.ok;
  const auto& [at, first_at] = observed_[check];
  if (ending.same_as(at[2 * promise]) || ending.same_as(at[(2 * promise) + 1])) return true;
  const auto first = first_at.find(ending.observation);
  return allow_rollback_ && first != first_at.end() && first->second < 2 * promise;
}

}  // namespace walcrash::search
