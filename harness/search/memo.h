// One check's remembered outcomes, indexed by what its runs read.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "walcrash/search/outcome.h"
#include "walcrash/sim/state/prober.h"

namespace walcrash::search {

// A radix tree of readings. Runs share a path for as long as they read the same and saw the same.
// A checker need not read in one order: where two runs read different things, the path forks.
//
// Safe from any thread, without a lock: a branch is complete before one pointer makes it known.
class Memo {
 public:
  Memo() = default;
  Memo(const Memo&) = delete;
  Memo& operator=(const Memo&) = delete;
  ~Memo();

  // The outcome of a run whose every reading holds in the prober's state; `reads` gets its probes.
  std::optional<CheckOutcome> recall(sim::Prober& state, std::vector<sim::Probe>& reads) const;
  // Returns about how many bytes that took.
  std::size_t remember(sim::Prober& state, std::span<const sim::Probe> reads, CheckOutcome outcome);

 private:
  struct Reading {
    sim::Probe probe;
    std::uint64_t value = 0;

    bool operator==(const Reading&) const = default;
  };

  // Where a run left a branch: at `position` it had this reading instead.
  struct Exit {
    std::uint32_t position = 0;
    Reading reading;

    bool operator==(const Exit&) const = default;
  };

  struct Branch;
  using Link = std::atomic<Branch*>;

  // The rest of a run, after the exit by which it left the others. Every run ends with a reading of
  // kNothing, so that none is the beginning of another.
  struct Branch {
    Exit entrance;
    // The branches that leave one branch form a tree, in which an exit's hash spells the way.
    std::array<Link, 4> siblings{};
    Link exits{};
    // Those of them that read something else, and did not just see something else, form a list too.
    Link forks{};
    Branch* next_fork = nullptr;
    std::vector<Reading> readings;
    CheckOutcome outcome;

    // The branch that takes this exit, or null; and the link that holds it, or is to.
    std::pair<Link*, Branch*> follow(const Exit& exit);
  };

  Link first_{};
};

}  // namespace walcrash::search
