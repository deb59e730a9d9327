// What the log's writer does, and how it is interleaved with the checkpointer: plain data, with a
// text form for `verify --workload` and `--schedule`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/wal/log/format.h"

namespace walcrash::wal {

constexpr std::size_t kMaxSteps = 63;

struct Step {
  enum class Kind : std::uint8_t {
    kCommit,            // "commit:SIZE"
    kPrepare,           // "prepare:SIZE"
    kCommitPrepared,    // "commit-prepared:WHICH"
    kRollbackPrepared,  // "rollback-prepared:WHICH"
    // With concurrent=on the writer goes on meanwhile, up to the next of these three.
    kCheckpoint,      // "checkpoint"
    kCheckpointKeep,  // "checkpoint-keep": it recycles nothing
    kWait,            // "wait"
  };

  Kind kind = Kind::kCommit;
  // Of a commit's or a prepare's record: from kMinRecordSize to kMaxRecordSize.
  std::uint32_t size = kMinRecordSize;
  // Picks among the open prepared transactions, the oldest first, modulo their number. If none is
  // open, the step does nothing.
  std::uint32_t which = 0;
  // Of its record: "@page-100" or "@segment-100" after the step.
  Placement placement;

  bool operator==(const Step&) const = default;
};

// At most kMaxSteps. A step's number, from 1, is the id of its record.
using Workload = std::vector<Step>;

// Commits into a segment that it creates and into one that is being recycled, and prepares, commits
// and rolls back across checkpoints.
Workload standard_workload();

// Steps are separated by spaces. Throws an Error that names the step at fault.
Workload parse_workload(std::string_view text);
std::string text(const Workload& workload);

// A record that a workload writes.
struct Planned {
  Record record;
  Placement placement;
  std::string mark;  // printed once it is durable, as in "commit 3"; empty if there is no record
};

// One for each step.
std::vector<Planned> plan_records(const Workload& workload);

// Without a preemption, a checkpointer runs from its start until it ends or has to wait, and so
// does the writer. The moments at which the other actor could run instead are numbered from 0, and
// a schedule lists, in rising order, those at which it does. Numbers that never come do no harm.
using Schedule = std::vector<std::uint32_t>;

// As in "3,17", or "none".
Schedule parse_schedule(std::string_view text);
std::string text(const Schedule& schedule);

}  // namespace walcrash::wal
