// The choices that make up a WAL strategy: the keys of --set. docs/strategies.md explains each.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace walcrash::wal {

// In each, the first value is the default.
enum class Init : std::uint8_t { kPwritev, kWrite, kFallocate, kSparse, kAppend };
enum class Sync : std::uint8_t { kFdatasync, kFsync, kOpenDatasync, kOpenSync, kNone };
enum class Recycle : std::uint8_t { kSerial, kBatched, kLean, kOff };
enum class Fence : std::uint8_t { kWait, kWriterSync, kNone };
enum class TwoPhase : std::uint8_t { kAtCheckpoint, kAtPrepare };
enum class TwoPhaseFile : std::uint8_t { kRename, kInPlace };

// A mistake that can be planted in the log, to show that the checkers and the fuzzer find it.
enum class Bug : std::uint8_t {
  kNone,
  kNoCrc,
  kNoPagePosition,  // whatever record comes first on a page is taken for the next one
  kNoLinkBack,
  kNoSyncAtSegmentEnd,
  kNoCreationDirectorySync,
  kNoRecycleDirectorySync,
  kRecycleByLink,  // link and unlink in place of rename
  kRecycleBeforeControl,
  kNoControlSync,
  kNoDataSync,
  kNoStateFileSync,
  kNoStateDirectorySync,
  kPrepareTwice,  // recovery takes a transaction from its file and from the WAL

  // These show only with a concurrent checkpointer.
  kLateRedo,  // the redo position is taken after the data is written
  kNoWaitForSteps,

  // These show only with a short write, a failed sync, and a second crash.
  kIgnoreShortWrite,
  kRetryFailedSync,
  kNoDataSyncInRecovery,
};

constexpr std::uint32_t kMaxBlocks = 64;
constexpr std::uint32_t kMaxSegments = 1000;
constexpr std::uint64_t kMaxSegmentSize = std::uint64_t{1} << 30U;

struct Strategy {
  Init init = Init::kPwritev;
  bool init_sync = true;
  std::optional<std::uint64_t> segment_size;  // unset: see segment_bytes()
  Sync sync = Sync::kFdatasync;
  std::uint32_t blocks = 1;
  Recycle recycle = Recycle::kSerial;
  std::uint32_t segments = 4;
  bool concurrent = true;
  Fence fence = Fence::kWait;
  TwoPhase twophase = TwoPhase::kAtCheckpoint;
  TwoPhaseFile twophase_file = TwoPhaseFile::kRename;
  Bug bug = Bug::kNone;

  // `segment_size`, or else 32768, or two writes of `blocks` pages if that is more.
  std::uint64_t segment_bytes() const;
  bool operator==(const Strategy&) const = default;
};

// Applies KEY=VALUE. Throws an Error that names the nearest known key or value.
void set(Strategy& strategy, std::string_view assignment);
// The defaults with any number of assignments, separated by spaces.
Strategy parse_strategy(std::string_view assignments);
// As in "sync=fsync".
std::string assignment(const Strategy& strategy, std::string_view key);
// Those that differ from the defaults.
std::vector<std::string> assignments(const Strategy& strategy);
// The same on one line, or "defaults".
std::string text(const Strategy& strategy);

// Each key with its values, one a line, for the help.
std::string key_summary();

// All but kNone.
std::vector<Bug> all_bugs();
// The value of the key `bug`, as in "no-crc".
std::string_view bug_name(Bug bug);

}  // namespace walcrash::wal
