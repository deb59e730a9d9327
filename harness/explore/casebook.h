// The findings of one proof: groups failures by cause, and tries a repair for each.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "walcrash/explore/proof.h"
#include "walcrash/search/search.h"

namespace walcrash::explore {

class Casebook {
 public:
  Casebook(Prover::Session& session, const model::Model& model, const Options& options)
      : session_(&session), model_(&model), options_(&options) {}

  // Files the failures that a search met in pass number `pass`.
  void file(search::SearchContext& inquiry, const search::Failures& failures, unsigned pass);
  // The same for failures that may have been filed before: known findings are not counted again.
  void file_new(search::SearchContext& inquiry, const search::Failures& failures, unsigned pass);
  // Tries to repair the findings since the last call. Returns whether `repairs` grew.
  bool repair(const search::SearchContext& met_in, const search::Plan& plan);

  // Whether the search has found what it was asked to stop at.
  bool closed() const;
  bool awaits_repair() const { return !unrepaired_.empty(); }
  const std::vector<sim::AddedSync>& repairs() const { return repairs_; }
  std::vector<result::Finding> take_findings() { return std::move(findings_); }

 private:
  using Occasion = std::pair<std::string, std::size_t>;  // a cause, and the calls before the crash

  std::optional<std::string> accepted(const result::Finding& finding) const;

  Prover::Session* session_;
  const model::Model* model_;
  const Options* options_;
  std::vector<result::Finding> findings_;
  std::map<std::string, std::size_t> by_cause_;
  std::set<Occasion> tested_;  // those that Options::accepts has seen
  std::vector<std::pair<std::size_t, search::Case>> unrepaired_;
  std::vector<sim::AddedSync> repairs_;
  Stopwatch age_;
};

}  // namespace walcrash::explore
