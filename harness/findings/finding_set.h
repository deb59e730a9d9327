// The findings of one trace under one model: shrinks failures, and groups them by their identity.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "walcrash/findings/identity.h"
#include "walcrash/search/plan.h"

namespace walcrash::findings {

struct Policy {
  bool keep_going = false;
  bool has_known = false;       // whether `known` ever gives a reason
  bool by_crash_point = false;  // whether its answer may differ between crash points
  // The reason, if the finding is a known one. The second fingerprint is that which it would have
  // without an injected fault: what is known of any crash is known of a crash after a fault.
  std::function<std::optional<std::string>(const result::Finding&, const std::string&)> known;
};

class FindingSet {
 public:
  // `description` is asked for only once there is a failure.
  FindingSet(std::function<const TraceDescription&()> description, const search::Checks& checks,
             const model::Model& model, Policy policy)
      : description_(std::move(description)),
        checks_(&checks),
        model_(&model),
        policy_(std::move(policy)) {}

  // Files a failure that pass number `pass` met. `context` must last until `try_repairs`. Throws
  // OutOfTime if it could not be filed; the first finding is filed whatever the time.
  void add(search::SearchContext& context, const search::Failure& failure, unsigned pass);
  // `plan` and `rung` are those of the search.
  void try_repairs(const search::Plan& plan, search::Rung rung);

  bool empty() const { return entries_.empty(); }
  // Whether the search has found what it was asked to stop at.
  bool closed() const;
  std::vector<result::Finding> take();

 private:
  struct Entry {
    result::Finding finding;
    search::Failure failure;
    search::SearchContext* context = nullptr;
  };

  // A pass, a check and a crash point.
  using Place = std::tuple<const search::SearchContext*, std::size_t, std::uint32_t, sim::Moment>;

  static Place place_of(const search::SearchContext& context, const search::CheckedState& state);
  bool shows_new_symptom(const search::Failure& failure) const;
  bool count_if_explained(search::SearchContext& context, const search::Failure& failure);
  void file(search::SearchContext& context, const search::Failure& smallest, unsigned pass);

  std::function<const TraceDescription&()> description_;
  const search::Checks* checks_;
  const model::Model* model_;
  Policy policy_;
  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> by_fingerprint_;
  std::set<std::uint32_t> symptoms_{0};  // the parts of those of all entries
  // The smallest losses that failed in each place, with their entries.
  std::multimap<Place, std::pair<std::vector<sim::EffectId>, std::size_t>> smallest_;
  std::set<std::pair<std::string, std::uint32_t>> asked_;  // of `known`: a fingerprint, and when
  Stopwatch age_;
};

}  // namespace walcrash::findings
