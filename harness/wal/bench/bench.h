// Times the strategies on a real disk, beside their verdicts, and picks the fastest that is proved.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/result/timing.h"
#include "walcrash/wal/verify/verify.h"

namespace walcrash::wal {

enum class Task : std::uint8_t {
  kCreate,         // one segment
  kCreateAndFill,  // one segment, and then kFillingWrites synced writes that fill it
  kCommit,         // one of kCommits commits into a segment that is there
  kRecycle,        // one checkpoint's `segments` segments
  kTwoPhase,       // one of kTransactions transactions: its prepare and its commit
  kRecover,        // the log of all of those
  kWhole,          // the four before kRecover, but for kCreate, one after another
};

struct BenchOptions {
  std::string directory;  // it works in scratch directories of its own under this one
  unsigned repeats = 5;
  std::uint64_t segment_size = 16U << 20U;  // of those that are created and filled
  std::uint32_t segments = kMaxSegments;    // how many are recycled
  Request proofs;                           // its strategy is replaced
};

struct Timed {
  Strategy strategy;      // the choices that it stands for, without the sizes of the timing
  result::Timing timing;  // empty if the filesystem refused a call
  std::string refusal;    // then why
  result::Verdict verdict = result::Verdict::kBounded;
};

struct Comparison {
  Task task = Task::kCreate;
  std::string name;   // as in "create"
  std::string title;  // what one figure is the time of
  std::vector<Timed> rows;
};

struct Bench {
  std::vector<Comparison> comparisons;
  std::vector<result::Result> results;  // one for each strategy
  // Of the proved strategies that were timed as a whole: that with the least median, and then those
  // that it beats by no more than the noise. Empty if there is none.
  std::vector<Strategy> fastest;
};

Bench bench(const BenchOptions& options, const model::Model& model);

}  // namespace walcrash::wal
