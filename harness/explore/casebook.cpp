#include "walcrash/explore/casebook.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/findings/finding.h"
#include "walcrash/findings/repair.h"
#include "walcrash/findings/shrink.h"

namespace walcrash::explore {
namespace {

// With more causes than this, mending the first ones is the way to learn more.
constexpr std::size_t kMaxNewFindings = 50;
constexpr std::size_t kMaxRepairsAtOnce = 8;
// Once the verdict stands, the user waits for repairs this long, and as long again as for the
// search.
constexpr double kRepairSeconds = 30;

bool is_new(const result::Finding& finding) {
  return !finding.accepted;
}

}  // namespace

void Casebook::file(search::SearchContext& inquiry, const search::Failures& failures,
                    unsigned pass) {
  const findings::Explainer explainer(session_->story(), *model_, inquiry.effects());
  // Causes as they were before shrinking, where the finding fails the proof whatever else is met.
  std::map<Occasion, std::size_t> shrunk_to;
  for (const search::Case& failure : failures.cases) {
    const std::string raw = findings::full_cause(inquiry, explainer, failure);
    const Occasion occasion{raw, options_->accepts ? failure.point.events : 0};
    if (const auto known = shrunk_to.find(occasion); known != shrunk_to.end()) {
      ++findings_[known->second].occurrences;
      continue;
    }
    if (std::ranges::count_if(findings_, is_new) >= std::ptrdiff_t{kMaxNewFindings}) return;
    const search::Case smallest = findings::shrink(inquiry, failure);
    const std::string cause = findings::full_cause(inquiry, explainer, smallest);
    const auto [entry, added] = by_cause_.try_emplace(cause, findings_.size());
    // What `accepts` knows at one crash point may be another fault at the next.
    const bool untested = options_->accepts && tested_.emplace(cause, smallest.point.events).second;
    std::optional<result::Finding> finding;
    if (added || (untested && !is_new(findings_[entry->second]))) {
      finding = findings::confirm(inquiry, explainer, session_->checks, smallest);
      finding->stage = {pass, failures.losses};
      finding->accepted = accepted(*finding);
    }
    if (finding && (added || is_new(*finding))) {
      entry->second = findings_.size();
      if (options_->repair && !smallest.lost.empty()) {
        unrepaired_.emplace_back(findings_.size(), smallest);
      }
      findings_.push_back(std::move(*finding));
    } else {
      ++findings_[entry->second].occurrences;
    }
    if (raw == cause || is_new(findings_[entry->second]))
      shrunk_to.emplace(occasion, entry->second);
  }
}

void Casebook::file_new(search::SearchContext& inquiry, const search::Failures& failures,
                        unsigned pass) {
  std::vector<std::uint64_t> counts;
  counts.reserve(findings_.size());
  for (const result::Finding& finding : findings_) counts.push_back(finding.occurrences);
  file(inquiry, failures, pass);
  for (std::size_t i = 0; i < counts.size(); ++i) findings_[i].occurrences = counts[i];
}

bool Casebook::repair(const search::SearchContext& met_in, const search::Plan& plan) {
  auto waiting = std::exchange(unrepaired_, {});
  if (waiting.empty()) return false;
  search::SearchContext inquiry = {{met_in.states.shared_effects(), met_in.states.workers()},
                                   met_in.answers,
                                   met_in.judge,
                                   met_in.deadline};
  if (closed()) {
    waiting.resize(std::min(waiting.size(), kMaxRepairsAtOnce));
    inquiry.deadline = inquiry.deadline.or_sooner(Deadline::after(kRepairSeconds + age_.seconds()));
  }
  const findings::Explainer explainer(session_->story(), *model_, inquiry.effects());
  const std::size_t before = repairs_.size();
  for (const auto& [number, failing] : waiting) {
    std::optional<findings::TriedRepair> tried;
    try {
      tried = findings::find_repair(inquiry, explainer, failing, plan, repairs_);
    } catch (const Error& error) {
      // A trial meets states that the search did not, and a recovery may hang on one. That takes
      // nothing from a finding that was confirmed.
      if (!closed()) throw;
      findings_[number].hints.push_back(std::string("No repair could be tried: ") + error.what());
      break;
    }
    if (!tried && inquiry.deadline.passed()) {
      findings_[number].hints.emplace_back("There was no time left to try a repair.");
    }
    if (!tried) continue;
    findings_[number].repair = std::move(tried->repair);
    repairs_.insert(repairs_.end(), tried->syncs.begin(), tried->syncs.end());
  }
  return repairs_.size() > before;
}

bool Casebook::closed() const {
  const auto count = static_cast<std::size_t>(std::ranges::count_if(findings_, is_new));
  return count >= (options_->keep_going ? kMaxNewFindings : 1);
}

std::optional<std::string> Casebook::accepted(const result::Finding& finding) const {
  const auto known = options_->accepted.find(finding.fingerprint);
  if (known != options_->accepted.end()) return known->second;
  return options_->accepts ? options_->accepts(finding) : std::nullopt;
}

}  // namespace walcrash::explore
