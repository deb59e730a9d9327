#include "walcrash/search/judge/judge.h"

#include <algorithm>

#include "walcrash/base/text.h"

namespace walcrash::search {

Judge::Judge(Expectations& expected, bool allow_rollback, Expectations* undisturbed)
    : expected_(&expected), allow_rollback_(allow_rollback), undisturbed_(undisturbed) {
  if (expected.catalog().faults.empty()) return;
  disturbance_ = disturbance_of(expected.catalog(),
                                undisturbed != nullptr ? &undisturbed->catalog() : nullptr);
}

std::optional<Objection> Judge::objection(const Question& question,
                                          const CheckOutcome& outcome) const {
  if (auto found = objection_to(question, outcome.first)) return found;
  for (const Ending& ending : outcome.after_second_crash) {
    if (auto found = objection_to(question, ending)) return found;
  }
  return std::nullopt;
}

std::optional<Objection> Judge::objection_to(const Question& question, const Ending& ending) const {
  if (!oracle_) {
    const auto found = symptom(question, ending);
    return found ? std::optional<Objection>({&ending, *found}) : std::nullopt;
  }
  const auto observed = [](const Ending& of) {
    return of.ok ? Trial::Observation(of.observation) : std::nullopt;
  };
  const sim::Effects& effects = question.state->state_class.effects();
  const std::optional<std::string> reason =
      oracle_({.trace = &effects.trace(),
               .events = question.point().events,
               .tear = effects.variant.sector,
               .observation = observed(ending),
               .intact = [&](std::size_t events, std::optional<std::uint64_t> cut) {
                 return observed(cut ? expected_->cut_short(question, events, *cut)
                                     : expected_->intact(question, events));
               }});
  if (!reason) return std::nullopt;
  return {{&ending, ending.ok ? symptom_of(lines_of(*reason).back()) : ending.symptom, *reason}};
}

std::vector<Expectations::Known> Judge::expected_at(const Question& question) const {
  if (expected_ == nullptr || oracle_) return {};
  const std::size_t stretch = question.point().promises;
  const bool follows = follows_undisturbed(stretch);
  Expectations* truth = follows ? undisturbed_ : expected_;
  const auto [begin, end] =
      truth->ends_of(follows ? std::min(stretch, disturbance_->promises) : stretch);
  return {{truth, begin}, {truth, end}};
}

std::optional<Symptom> Judge::symptom(const Question& question, const Ending& ending) const {
  if (!ending.ok) return ending.symptom;
  const std::size_t stretch = question.point().promises;
  if (expected_ == nullptr) return std::nullopt;
  const bool is_disturbed = disturbance_ && stretch >= disturbance_->first_stretch;
  if (is_disturbed ? passes_after_fault(question, ending)
                   : matches(*expected_, question, stretch, ending)) {
    return std::nullopt;
  }
  // To have lost the last commit is another fault than to have lost more, or to show damage.
  const bool one_behind = stretch > 0 && ending.same_as(expected_->intact(
                                             question, expected_->ends_of(stretch - 1)[0]));
  return symptom_of(one_behind ? "one promise behind" : "neither promise");
}

bool Judge::passes_after_fault(const Question& question, const Ending& ending) const {
  const std::size_t stretch = question.point().promises;
  if (stretch == disturbance_->first_stretch &&
      ending.same_as(expected_->intact(question, expected_->ends_of(stretch)[0]))) {
    return true;
  }
  const std::size_t shared = std::min(stretch, disturbance_->shared_promises);
  const bool is_true = undisturbed_ != nullptr && matches(*undisturbed_, question, shared, ending);
  if (follows_undisturbed(stretch) ||
      (is_true && shared == std::min(stretch, disturbance_->promises)))
    return is_true;
  // The run has gone its own way: it may have reported the fault, and left a commit out.
  const bool is_own = matches(*expected_, question, stretch, ending);
  if (is_own != is_true) lacked_truth_ = true;
  return is_own || is_true;
}

// Whether the run, up to the end of this stretch after a fault, says nothing that the undisturbed
// one does not.
bool Judge::follows_undisturbed(std::size_t stretch) const {
  if (!disturbance_ || stretch < disturbance_->first_stretch || !disturbance_->same_data)
    return false;
  return std::min(stretch + 1, disturbance_->promises) <= disturbance_->shared_promises;
}

bool Judge::matches(Expectations& expected, const Question& question, std::size_t stretch,
                    const Ending& ending) const {
  const auto shows = [&](std::size_t events) {
    return ending.same_as(expected.intact(question, events));
  };
  const auto in_stretch = [&](std::size_t promises) {
    return std::ranges::any_of(expected.ends_of(promises), shows);
  };
  if (in_stretch(stretch) || expected.shows_some_writers(question, stretch, ending)) return true;
  if (!allow_rollback_) return false;
  if (expected.was_seen_by(question.check, ending, expected.ends_of(stretch)[0])) return true;
  while (stretch > 0) {
    if (in_stretch(--stretch)) return true;
  }
  return false;
}

}  // namespace walcrash::search
