// Faults to inject while a run is recorded, for the real kernel and the fake filesystem alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace walcrash::trace {

// The CALL of an option. `fsync` covers fdatasync, `write` covers pwritev, and so on.
enum class Family : std::uint8_t {
  kOpen,  // an open that may create, truncate or write
  kWrite,
  kFsync,
  kRename,
  kLink,
  kSymlink,
  kUnlink,
  kMkdir,
  kTruncate,
  kFallocate,
  kChmod,
};

std::string_view family_name(Family family);

struct Fault {
  enum class Kind : std::uint8_t { kFail, kShort, kKill, kDelay, kHold };  // kHold: at the gate

  Kind kind = Kind::kFail;
  Family family = Family::kWrite;
  std::string glob;
  std::uint64_t amount = 0;  // the errno, the bytes or the milliseconds
  std::uint64_t nth = 1;     // which match it hits, from 1; 0 for every match, as a delay does
  std::uint64_t site = 0;    // if not 0, only calls with this Site::key match
  std::string shown;         // if not empty, an option that picks the same call without a site
  bool required = true;      // that it never fires is an error
};

// As in "EIO", or else the number.
std::string errno_name(std::uint64_t error);
std::optional<std::uint64_t> parse_errno(std::string_view word);

// Parses the value of --fail, --short, --kill or --delay.
Fault parse_fault(Fault::Kind kind, std::string_view text);
// As in "--fail fsync:log:EIO:2".
std::string option_text(const Fault& fault);

struct FaultPlan {
  std::vector<Fault> faults;
  std::optional<std::uint64_t> disk_full;  // bytes of new allocation that still succeed
  bool disk_must_fill = true;
  bool counts_allocations = false;  // fill Attempt::allocated
};

// Whether it makes a call fail, cuts one short or kills, and does not only change the schedule.
bool disturbs(const Fault& fault);
bool disturbs(const FaultPlan& plan);

bool fails_syncs(const FaultPlan& plan);

// For Recording::faults.
std::vector<std::string> option_texts(const FaultPlan& plan);

// A call on the directory that is about to be made.
struct Attempt {
  Family family = Family::kWrite;
  std::vector<std::string> paths;  // under the directory; a glob may match any of them
  std::uint64_t site = 0;
  std::uint64_t bytes = 0;  // what a write asks for
  bool can_fail = true;     // if not, as for sync, it can only be delayed or held
  bool is_alone = true;     // no other thread or process exists
  std::size_t events_before = 0;
  // If it takes new space: so many bytes of its filesystem's were taken before it.
  std::optional<std::uint64_t> allocated;
};

// Whether the call counts towards the fault's NTH.
bool matches(const Fault& fault, const Attempt& attempt);

constexpr std::size_t kMostLaterCalls = 250;

inline FaultPlan counting_allocations(FaultPlan plan) {
  plan.counts_allocations = true;
  return plan;
}

// Each error and short write that the first call at each site could meet, and then the same for so
// many of the other calls.
std::vector<Fault> each_fault(const std::vector<Attempt>& attempts,
                              std::size_t later_calls = kMostLaterCalls);
// What --faults each tries, a plan each: those, a kill at each site, and a disk that is full from
// each allocation on.
std::vector<FaultPlan> each_disturbance(const std::vector<Attempt>& attempts,
                                        std::size_t later_calls = kMostLaterCalls);
// How many calls are left out by kMostLaterCalls.
std::size_t calls_passed_over(const std::vector<Attempt>& attempts);

}  // namespace walcrash::trace
