#include "walcrash/search/judge.h"

#include <algorithm>

namespace walcrash::search {

std::optional<Objection> Judge::objection(const Question& question,
                                          const CheckOutcome& outcome) const {
  if (const auto found = symptom(question, outcome.first)) return {{&outcome.first, *found}};
  for (const Ending& ending : outcome.after_second_crash) {
    if (const auto found = symptom(question, ending)) return {{&ending, *found}};
  }
  return std::nullopt;
}

std::vector<Expectations::Known> Judge::expected_at(const Question& question) const {
  if (expected_ == nullptr) return {};
  const auto [begin, end] = expected_->ends_of(question.point().promises);
  return {{expected_, begin}, {expected_, end}};
}

std::optional<Symptom> Judge::symptom(const Question& question, const Ending& ending) const {
  if (!ending.ok) return ending.symptom;
  const std::size_t stretch = question.point().promises;
  if (expected_ == nullptr || matches(*expected_, question, stretch, ending)) return std::nullopt;
  // To have lost the last commit is another fault than to have lost more, or to show damage.
  const bool one_behind = stretch > 0 && ending.same_as(expected_->intact(
                                             question, expected_->ends_of(stretch - 1)[0]));
  return symptom_of(one_behind ? "one promise behind" : "neither promise");
}

bool Judge::matches(Expectations& expected, const Question& question, std::size_t stretch,
                    const Ending& ending) const {
  const auto shows = [&](std::size_t events) {
    return ending.same_as(expected.intact(question, events));
  };
  const auto in_stretch = [&](std::size_t promises) {
    return std::ranges::any_of(expected.ends_of(promises), shows);
  };
  if (in_stretch(stretch)) return true;
  if (!allow_rollback_) return false;
  if (expected.was_seen_by(question.check, ending, expected.ends_of(stretch)[0])) return true;
  while (stretch > 0) {
    if (in_stretch(--stretch)) return true;
  }
  return false;
}

}  // namespace walcrash::search
