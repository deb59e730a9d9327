// Crashes the checker's own recovery, and runs the checker again on what that leaves.
#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "walcrash/model/model.h"
#include "walcrash/search/answers.h"

namespace walcrash::explore {

// Safe from any thread.
class SecondCrash {
 public:
  SecondCrash(const model::Model& model, std::uint32_t sector, std::optional<unsigned> bound)
      : model_(&model), sector_(sector), bound_(bound) {}

  // The outcome of the first recovery and of every second one. All that they depend on in the
  // question's state is noted there.
  search::Outcome run(search::Checker& checker, const search::Question& question);

  // Why not every second crash was covered.
  std::vector<std::string> limits();
  // How many runs the second recoveries took, their recordings included.
  std::uint64_t runs() const { return runs_; }

 private:
  void add_limits(const std::vector<std::string>& limits);

  const model::Model* model_;
  std::uint32_t sector_;
  std::optional<unsigned> bound_;
  std::atomic<std::uint64_t> runs_ = 0;
  std::mutex mutex_;
  std::set<std::string> limits_;
};

}  // namespace walcrash::explore
