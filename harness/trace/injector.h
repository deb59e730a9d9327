// The one place that applies faults, for the real kernel and the fake filesystem alike.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "walcrash/trace/builder.h"
#include "walcrash/trace/fault.h"

namespace walcrash::trace {

// What the faults leave of a call. The caller acts on it.
struct Permit {
  std::optional<std::uint64_t> delay;  // in milliseconds, before all else
  bool hold = false;                   // at the gate
  bool kill = false;
  int error = 0;
  std::uint64_t bytes = Range::kNoEnd;  // the most that a write may transfer
};

// The bytes of a file for which a write or a fallocate needs space.
struct Claim {
  InodeId inode{};
  Range range;
  std::uint64_t allocated =
      0;  // so many bytes from the start have space, even if they hold no data
};

// Follows a plan through one run.
class Injector {
 public:
  explicit Injector(FaultPlan plan);
  ~Injector();

  bool idle() const { return plan_.faults.empty() && !disk_; }

  // Counts the attempt against each fault. A short write hits the first call, from its NTH match
  // on, that asks for more than it allows.
  Permit decide(const Attempt& attempt);
  // Once any delay is over: takes the space that the call needs, and notes in the trace what
  // becomes of it. A write may get a part of its claim; a fallocate gets all or none.
  Permit apply(Permit permit, Attempt& attempt, std::optional<Claim> claim, Builder& builder,
               const Origin& origin);
  // The blocks wholly inside the range need space again. What they had does not come back.
  void release(InodeId inode, Range range);

  // Whether a call has failed, been cut short or been killed.
  bool disturbed() const;
  // Throws an Error that names a fault that never fired.
  void require_all_fired() const;

 private:
  struct Progress {
    std::uint64_t matches = 0;
    bool fired = false;
  };

  struct Disk;

  FaultPlan plan_;
  std::vector<Progress> progress_;  // by fault
  std::unique_ptr<Disk> disk_;      // for --disk-full
};

// Notes what became of a call, as in "pwrite64 log failed with ENOSPC".
void note_fault(Builder& builder, const Origin& origin, const Attempt& attempt,
                std::string_view outcome);

}  // namespace walcrash::trace
