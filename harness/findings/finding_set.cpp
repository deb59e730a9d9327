#include "walcrash/findings/finding_set.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/findings/bad_step.h"
#include "walcrash/findings/finding.h"
#include "walcrash/findings/repair.h"
#include "walcrash/findings/shrink.h"

namespace walcrash::findings {
namespace {

// With more findings than this, fixing the first ones is the way to learn more.
constexpr std::ptrdiff_t kMaxNewFindings = 50;
constexpr std::size_t kMaxRepairs = 8;
// The user waits for repairs this long, and as long again as for the search.
constexpr double kRepairSeconds = 30;

}  // namespace

void FindingSet::add(search::SearchContext& context, const search::Failure& failure,
                     unsigned pass) {
  if (count_if_explained(context, failure)) return;
  search::Failure smallest = failure;
  try {
    shrink(context, smallest);
  } catch (const search::OutOfTime&) {
    // Only a state that is shrunk can be told from a known finding.
    if (policy_.has_known || !empty()) throw;
  }
  file(context, smallest, pass);
  if (closed() || !shows_new_symptom(failure)) return;
  // The losses that the finding does not need make the check fail in another way.
  smallest = failure;
  shrink(context, smallest, [&](const search::Failure& f) { return shows_new_symptom(f); });
  file(context, smallest, pass);
}

FindingSet::Place FindingSet::place_of(const search::SearchContext& context,
                                       const search::CheckedState& state) {
  return {&context, state.check, state.point.events, state.point.moment};
}

bool FindingSet::shows_new_symptom(const search::Failure& failure) const {
  return !std::ranges::all_of(failure.symptom, [&](auto part) { return symptoms_.contains(part); });
}

// A state that loses all that a filed one does, and fails in no new way, needs no shrinking.
bool FindingSet::count_if_explained(search::SearchContext& context,
                                    const search::Failure& failure) {
  if (shows_new_symptom(failure) || failure.recrash) return false;
  const sim::StateClass& state = context.pose(failure.state).state->state_class;
  const auto [begin, end] = smallest_.equal_range(place_of(context, failure.state));
  for (auto at = begin; at != end; ++at) {
    const auto& [lost, entry] = at->second;
    if (std::ranges::any_of(lost, [&](sim::EffectId id) { return state.in_member(id); })) continue;
    ++entries_[entry].finding.occurrences;
    return true;
  }
  return false;
}

void FindingSet::file(search::SearchContext& context, const search::Failure& smallest,
                      unsigned pass) {
  const Explainer explainer(description_(), *model_, context.effects());
  Identity identity = identity_of(explainer, *checks_, smallest);
  const std::string fingerprint = identity.fingerprint();
  const auto filed = by_fingerprint_.find(fingerprint);
  const bool is_first = filed == by_fingerprint_.end();
  std::size_t entry = is_first ? entries_.size() : filed->second;
  // What `known` knows at one crash point may be another fault at the next.
  const bool ask_again = !is_first && entries_[entry].finding.accepted && policy_.by_crash_point &&
                         !asked_.contains({fingerprint, smallest.state.point.events});
  if (is_first || ask_again) {
    result::Finding finding =
        confirm(context, explainer, *checks_, smallest, /*whatever_the_time=*/empty());
    finding.cause = identity.cause;
    finding.fingerprint = fingerprint;
    finding.stage = {pass, smallest.rank};
    identity.faults.clear();
    finding.accepted = policy_.known(finding, identity.fingerprint());
    asked_.emplace(fingerprint, smallest.state.point.events);
    if (is_first || !finding.accepted) {
      entry = by_fingerprint_[fingerprint] = entries_.size();
      finding.occurrences = 0;
      entries_.push_back({std::move(finding), smallest, &context});
    }
  }
  ++entries_[entry].finding.occurrences;
  symptoms_.insert(smallest.symptom.begin(), smallest.symptom.end());
  if (!smallest.recrash) {
    smallest_.emplace(place_of(context, smallest.state), std::pair(smallest.state.lost, entry));
  }
}

void FindingSet::try_repairs(const search::Plan& plan, search::Rung rung) {
  std::vector<Entry*> waiting;
  for (Entry& entry : entries_) waiting.push_back(&entry);
  std::ranges::stable_partition(waiting, [](const Entry* e) { return !e->finding.accepted; });
  waiting.resize(std::min(waiting.size(), kMaxRepairs));

  RepairTrials trials{.plan = plan,
                      .rung = rung,
                      .deadline = Deadline::after(kRepairSeconds + age_.seconds()),
                      .search_seconds = age_.seconds()};
  for (Entry* entry : waiting) {
    const Explainer explainer(description_(), *model_, entry->context->effects());
    result::Finding& finding = entry->finding;
    try {
      const search::CheckedState& state = entry->failure.state;
      if ((!entry->failure.recrash && blame_workload(*entry->context, explainer, state, finding)) ||
          state.lost.empty() || ignored_error(explainer, state)) {
        continue;
      }
      finding.repair = trials.find(*entry->context, explainer, state);
      if (!finding.repair) suggest_pattern(explainer, state, finding);
    } catch (const search::OutOfTime&) {
      finding.hints.emplace_back("There was no time left to try a repair.");
    } catch (const Error& error) {
      // A trial meets states that the search did not, and a checker may break on one. That takes
      // nothing from a finding that was confirmed.
      finding.hints.push_back(std::string("No repair could be tried: ") + error.what());
      return;
    }
  }
}

bool FindingSet::closed() const {
  const auto is_new = [](const Entry& entry) { return !entry.finding.accepted; };
  return std::ranges::count_if(entries_, is_new) >= (policy_.keep_going ? kMaxNewFindings : 1);
}

std::vector<result::Finding> FindingSet::take() {
  std::vector<result::Finding> findings;
  for (Entry& entry : std::exchange(entries_, {})) findings.push_back(std::move(entry.finding));
  return findings;
}

}  // namespace walcrash::findings
