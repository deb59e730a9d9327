// Gets the checks' outcomes for states: from memory where it can, or else by a run.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "walcrash/base/parallel.h"
#include "walcrash/search/memo.h"
#include "walcrash/sim/state/member_view.h"

namespace walcrash::search {

// Whom to ask, about which state.
struct Question {
  unsigned worker = 0;  // no two threads use one number at once
  std::size_t check = 0;
  sim::State* state = nullptr;
  Deadline deadline;
  bool rough = false;  // nothing is to be learnt from the reads; see Checker::run_roughly

  const sim::CrashPoint& point() const { return state->state_class.point(); }
};

// Safe from any thread.
class Answers {
 public:
  // Reads the state through its `view`.
  using Run = std::function<CheckOutcome(const Question&)>;

  // Past `memory` bytes, outcomes are no longer remembered, which costs only time.
  Answers(std::size_t checks, Run run, std::size_t memory = std::size_t{256} << 20U)
      : memos_(checks),
        rough_memos_(checks),
        run_(std::move(run)),
        memory_(memory),
        saw_state_(checks) {}

  // `reads` gets what the outcome depends on.
  CheckOutcome get(const Question& question, std::vector<sim::Probe>& reads);
  CheckOutcome get(const Question& question);
  bool remembers(const Question& question) const;
  // Always runs the checker, and remembers nothing.
  CheckOutcome run(const Question& question);

  std::size_t checks() const { return memos_.size(); }
  std::uint64_t runs() const { return runs_.total(); }
  // Whether a run of the check found a file of the state, or read something that the trace changes.
  bool saw_state(std::size_t check) const { return saw_state_[check]; }

 private:
  CheckOutcome run(const Question& question, std::vector<sim::Probe>& reads);

  StripedCounter runs_;
  StripedCounter remembered_bytes_;
  std::vector<Memo> memos_;
  std::vector<Memo> rough_memos_;  // for rough questions alone
  Run run_;
  std::size_t memory_;
  std::atomic<bool> memory_is_full_ = false;
  std::vector<std::atomic<bool>> saw_state_;
};

}  // namespace walcrash::search
