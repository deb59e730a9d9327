// Times the parts of the log on a real disk.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "walcrash/wal/log/strategy.h"

namespace walcrash::wal {

enum class Task : std::uint8_t {
  kCreate,         // one segment
  kCreateAndFill,  // one segment, and then kFillingWrites synced writes that fill it
  kCommit,         // one of kCommits commits into a segment that is there
  kRecycle,        // one checkpoint's `segments` segments
  kTwoPhase,       // one of kTransactions transactions: its prepare and its commit
  kRecover,        // the log of all of those
};

constexpr std::uint32_t kFillingWrites = 128;
constexpr std::uint32_t kCommits = 32;
constexpr std::uint32_t kTransactions = 100;

// The seconds that each of `repeats` tries took, in a scratch directory under `parent` that is gone
// again on return. Setting up is not counted. Throws Failure if a call fails.
std::vector<double> time_task(Task task, const Strategy& strategy, const std::string& parent,
                              unsigned repeats);

}  // namespace walcrash::wal
