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
};

// Safe from any thread.
class Answers {
 public:
  // Reads the state through its `view`.
  using Run = std::function<Outcome(const Question&)>;

  Answers(std::size_t checks, Run run) : memos_(checks), run_(std::move(run)) {}

  // `reads` gets what the outcome depends on.
  Outcome get(const Question& question, std::vector<sim::Probe>& reads);
  Outcome get(const Question& question);
  // Always runs the checker, and remembers nothing.
  Outcome run(const Question& question);

  std::size_t checks() const { return memos_.size(); }
  std::uint64_t runs() const { return runs_.total(); }
  // Whether any run read a part of the directory that the trace changes.
  bool saw_a_change() const { return saw_a_change_; }

 private:
  Outcome run(const Question& question, std::vector<sim::Probe>& reads);

  StripedCounter runs_;
  StripedCounter remembered_bytes_;
  std::vector<Memo> memos_;
  Run run_;
  std::atomic<bool> memory_is_full_ = false;
  std::atomic<bool> saw_a_change_ = false;
};

}  // namespace walcrash::search
