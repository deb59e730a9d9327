#include "walcrash/search/judge/expectations.h"

#include <algorithm>

namespace walcrash::search {

// A state that loses nothing is the same under every model, so it takes no rules.
Expectations::Expectations(Answers& answers, const sim::CatalogPtr& catalog)
    : answers_(&answers),
      states_(sim::derive_effects(catalog, {}, {}), 1),
      writers_(*catalog->trace) {}

std::array<std::size_t, 2> Expectations::ends_of(std::size_t stretch) const {
  const auto& all = catalog().promises;
  return {stretch == 0 ? 0 : index_of(all[stretch - 1]) + 1,
          stretch < all.size() ? index_of(all[stretch]) : catalog().trace->events.size()};
}

Ending Expectations::intact(const Question& question, std::size_t events) {
  std::unique_lock lock(mutex_);
  const auto known = endings_.find({question.check, events});
  if (known != endings_.end()) return known->second;
  lock.unlock();
  Ending ending = answers_->get(pose(question, events)).first;
  ending.answer.reset();
  lock.lock();
  if (ending.ok) {
    auto& earliest =
        earliest_.try_emplace({question.check, ending.observation}, events).first->second;
    earliest = std::min(earliest, events);
  }
  return endings_[{question.check, events}] = ending;
}

Ending Expectations::intact_in_full(const Question& question, std::size_t events) {
  return answers_->run(pose(question, events)).first;
}

bool Expectations::shows_some_writers(const Question& question, std::size_t stretch,
                                      const Ending& ending) {
  // Of more writers than this, the others count as one.
  constexpr std::size_t kMostWriters = 8;
  const auto [begin, end] = ends_of(stretch);
  const auto changes = writers_.unpromised(begin, end);
  const auto& boundaries = states_.effects().boundaries;
  for (unsigned left_out = 1; left_out < 1U << std::min(changes.size(), kMostWriters); ++left_out) {
    const Question posed = pose(question, end);
    for (std::size_t writer = 0; writer < changes.size(); ++writer) {
      if ((left_out >> std::min(writer, kMostWriters - 1)) % 2 == 0) continue;
      for (const trace::EventId event : changes[writer]) {
        for (auto i = boundaries[index_of(event)].issued;
             i < boundaries[index_of(event) + 1].issued; ++i) {
          posed.state->state_class.fix(id_at<sim::EffectId>(i), sim::Fate::kLost);
        }
      }
    }
    if (ending.same_as(answers_->get(posed).first)) return true;
  }
  return false;
}

Ending Expectations::cut_short(const Question& question, std::size_t events, std::uint64_t cut) {
  const std::uint32_t sector = question.state->state_class.effects().variant.sector;
  std::unique_lock lock(mutex_);
  if (!torn_states_.contains(sector)) {
    torn_states_.try_emplace(sector,
                             sim::derive_effects(states_.effects().catalog, {}, {.sector = sector}),
                             states_.workers());
  }
  WorkerStates& states = torn_states_.at(sector);
  lock.unlock();

  const sim::Effects& all = states.effects();
  Question torn = question;
  torn.state = &states.of(question.worker);
  torn.state->state_class.reset(all.point_after(events));
  for (auto number = all.point_after(events - 1).issued; number < all.point_after(events).issued;
       ++number) {
    const auto id = id_at<sim::EffectId>(number);
    if (all.effects[id].role != sim::Effect::Role::kChange) continue;
    const sim::Cell& cell = all.cells[all.effects[id].cell];
    if (cell.kind == sim::Cell::Kind::kSector && all.bytes_of(cell).begin >= cut) {
      torn.state->state_class.fix(id, sim::Fate::kLost);
    }
  }
  return answers_->get(torn).first;
}

bool Expectations::was_seen_by(std::size_t check, const Ending& ending, std::size_t events) {
  const std::lock_guard lock(mutex_);
  const auto found = earliest_.find({check, ending.observation});
  return found != earliest_.end() && found->second <= events;
}

Question Expectations::pose(Question question, std::size_t events) {
  question.state = &states_.of(question.worker);
  question.state->state_class.reset(states_.effects().point_after(events));
  return question;
}

}  // namespace walcrash::search
