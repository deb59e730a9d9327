// Crashes the checker's own recovery, and runs the checker again on what that leaves.
#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>

#include "walcrash/explore/proof.h"

namespace walcrash::explore {

// A recovery's crashes are searched up to the rung that the options ask for. But until `take_time`,
// one that is still far from its proof at the end of `edges` is cut short.
class SecondCrash {
 public:
  SecondCrash(Prover::Session& session, const model::Model& model, const Options& options);

  // The outcome of the first recovery and of every second one. All that they depend on in the
  // question's state is noted there.
  search::Answers& answers() { return answers_; }

  // The rest is not for while a worker is at work.

  void take_time() { takes_time_ = true; }
  bool was_cut_short() const { return was_cut_short_; }
  // The lowest rung that a recovery's search ended with.
  result::Rung covered() const { return covered_; }
  bool any_recovery_wrote() const { return any_recovery_wrote_; }
  // Of the checker, the recordings included.
  std::uint64_t runs() const { return runs_; }
  // Adds what was done, and why not every second crash was covered.
  void add_to(result::Result& result) const;

 private:
  search::CheckOutcome run(const search::Question& question);
  void search_recovery(search::SearchContext& context);
  void add_limits(result::Limit::Kind kind, const std::vector<std::string>& sentences);

  search::Answers answers_;
  Prover::Session* session_;
  const model::Model* model_;
  const Options* options_;
  std::uint32_t sector_;
  bool takes_time_ = false;
  std::atomic<bool> was_cut_short_ = false;
  std::atomic<bool> any_recovery_wrote_ = false;
  std::atomic<std::uint64_t> runs_ = 0;
  std::mutex mutex_;
  result::Rung covered_ = result::Rung::kAll;
  std::set<std::pair<std::string, result::Limit::Kind>> limits_;
};

}  // namespace walcrash::explore
