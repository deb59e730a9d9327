#include "walcrash/findings/identity.h"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "walcrash/base/hash.h"

namespace walcrash::findings {
namespace {

std::string faults_before(const Explainer& explainer, const sim::CrashPoint& point) {
  std::set<std::string> faults;
  for (const trace::EventId fault : explainer.effects().catalog->faults) {
    if (index_of(fault) >= point.events) break;
    faults.insert(search::mask_names(explainer.description().call(fault).text));
  }
  return fmt::to_string(fmt::join(faults, "; "));
}

}  // namespace

bool breaks_promise(const sim::Effects& all, const search::CheckedState& state) {
  if (state.point.promises == 0) return false;
  const trace::EventId promise = all.catalog->promises[state.point.promises - 1];
  return state.lost.empty() || std::ranges::any_of(state.lost, [&](sim::EffectId id) {
           return all.effects[id].event < promise;
         });
}

std::string Identity::fingerprint() const {
  const std::string all = fmt::format("{}\n{}\n{}\n{}\n{}", cause, breaks_promise, check,
                                      fmt::join(symptom, " "), faults);
  return fmt::format("{:012x}", hash_bytes(all) >> 16U);
}

Identity identity_of(const Explainer& explainer, const search::Checks& checks,
                     const search::Failure& failure) {
  const search::CheckedState& state = failure.state;
  const std::string check = search::mask_names(checks.names[state.check]);
  // The first crash only sets the scene for a fault of the recovery.
  return {.cause = failure.recrash ? std::string(result::kInRecovery) + failure.recrash->cause
                                   : cause_text(explainer.cause(state)),
          .breaks_promise = breaks_promise(explainer.effects(), state),
          .check = check == search::mask_names(checks.names.front()) ? "" : check,
          .symptom = failure.symptom,
          .faults = faults_before(explainer, state.point)};
}

}  // namespace walcrash::findings
