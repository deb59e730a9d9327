// Verdicts and findings, as plain values. Strings may hold any bytes: reports escape them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "walcrash/result/coverage.h"

namespace walcrash::result {

// An event of the trace.
struct Call {
  std::uint32_t number = 0;  // from 1
  std::string name;          // the system call, as in "renameat2"
  std::string kind;          // as in "rename"; see trace::Description
  std::string path;
  std::string text;     // as in "rename t to f"
  std::string process;  // as in "mv[4711]"
  std::string source;   // empty without debug information
};

// A call that did not reach the disk, wholly or in part.
struct Loss {
  Call call;
  std::string part;      // as in "the rename" or "bytes 512 to 1024"
  std::string rule;      // the name of the model's rule that bears on it
  std::string sentence;  // what that rule says
  std::string why;       // how the rule applies here
};

// Syncs to add. It was tried on the trace, and the finding was gone.
struct Repair {
  std::string text;                        // as in "fsync pg_wal after call 41"
  std::string outcome;                     // what the trial showed
  std::vector<std::uint32_t> after_calls;  // the calls that the syncs follow, by number
};

// The time in which the gate held one call, and what the other threads did in it.
struct Window {
  static constexpr std::size_t kMostListed = 100;

  Call held;
  std::vector<Call> inside;  // the first of them
  std::uint64_t calls_inside = 0;
  std::string until;  // why the gate opened, as in "every other thread was waiting"
};

// What came of crashing a real filesystem toward a finding's state.
struct Confirmation {
  std::string filesystem;
  std::string kernel;
  std::string mount_options;
  std::uint64_t images = 0;  // that were mounted and checked
  // If it is confirmed: the file that holds the disk, and what the checker printed there.
  std::optional<std::string> image;
  std::string output;
};

// How the cause of a finding begins that takes a second crash.
constexpr std::string_view kInRecovery = "in the recovery, ";

// All the violations with one identity, shown by the smallest.
struct Finding {
  std::string fingerprint;  // of its identity: the same in every run
  std::string cause;        // the rule, the lost call's kind, and its path with numbers masked
  std::uint64_t occurrences = 1;  // failing classes of states that were met with this cause

  // When the search met it: its pass, and its place there, which at the rung `all` is its number of
  // losses. A search that is not split stops at the least of these.
  std::pair<unsigned, unsigned> stage;

  std::string crash;                 // as in "before call 7 (fsync .) returns"
  std::uint32_t calls_before = 0;    // how many calls had happened
  std::optional<Call> last_promise;  // none before the first mark
  std::vector<Loss> lost;            // the fewest that cause it; none if it fails without a loss
  // If the workload itself passes through a state that fails: the call that makes it so.
  std::optional<Call> bad_call;
  std::optional<Window> schedule;              // the first window before the crash, up to the crash
  std::vector<std::uint32_t> lost_calls;       // every call with a lost effect, by number
  std::vector<std::uint32_t> surviving_calls;  // in flight, and wholly kept; the rest were durable

  std::string check;                  // which check failed
  std::string output;                 // what it printed
  std::string failure;                // as in "exited with status 1"
  std::vector<std::string> expected;  // for an observer: what it should have printed

  std::string state;   // names the crash state, for `walcrash replay --state`
  std::string replay;  // a command that rebuilds the state; empty if the trace was not kept
  std::optional<std::string> confirm;  // a command that tries it on a real filesystem
  std::optional<Confirmation> confirmation;
  std::optional<Repair> repair;
  std::vector<std::string> hints;
  std::optional<std::string> accepted;  // the reason, if the finding is known and accepted
};

// What one process did to files with one name pattern.
struct Activity {
  std::string process;  // its name alone
  std::string kind;
  std::string path;  // numbers are masked where several paths share the row
  std::uint64_t count = 0;
};

// The software that a verdict speaks of.
struct Tested {
  std::string walcrash;               // its version
  std::string server;                 // as in "PostgreSQL 15.18"; empty if it is the user's program
  std::vector<std::string> settings;  // as in "wal_sync_method=fsync"

  bool operator==(const Tested&) const = default;
};

// What a verdict speaks of.
struct Scope {
  Rung cover = Rung::kAll;      // the rung that was asked for
  Rung covered = Rung::kNone;   // the highest rung that finished
  std::uint32_t sector = 4096;  // the tear unit of the proof
  std::uint64_t calls = 0;
  std::uint64_t syncs = 0;
  std::uint64_t marks = 0;
  std::vector<std::string> ignored;
  std::vector<std::string> faults;
  std::vector<Window> windows;
  std::vector<Activity> activity;
  std::vector<std::string> notes;     // what else was covered, one sentence each
  std::vector<Limit> limits;          // what was not: why it is bounded
  std::vector<std::string> warnings;  // one sentence each
  std::optional<Tested> tested;       // none in a report of version 0.1
};

struct Shard {
  unsigned index = 1;  // from 1
  unsigned count = 1;
};

// One shard's part of one search. All shards explore the classes with few losses, until there are
// enough to deal out, and then each goes on from its own. Together they cover every state if all
// are here, their `work` is equal, none has a limit but the shard's, and their `deals` are equal.
struct Share {
  Shard shard;
  std::uint64_t work = 0;            // a digest of the trace, the checks, the model and the options
  std::vector<std::uint64_t> deals;  // for each pass, a digest of the classes that were dealt out
};

// Whether a check can show no other fault where it shows this one: every state of a crash point
// may fail with one that loses nothing, and the search of a recovery ends at its first failure.
bool may_hide_others(const Finding& finding);

// The limit of a result in which such a finding is excused.
Limit hidden_faults_limit();

// One trace, or one family of them, under one model.
struct Result {
  std::string name;  // of the scenario, strategy or fault; may be empty
  std::string model;
  Verdict verdict = Verdict::kBounded;  // set by `decide` alone
  std::uint64_t crash_points = 0;
  std::uint64_t checker_runs = 0;  // of the search; explaining and repairing findings take more
  std::uint64_t classes = 0;
  double seconds = 0;
  Scope scope;
  std::vector<Finding> violations;
  std::shared_ptr<const std::vector<Call>> calls;  // the whole trace, if there are findings
  std::optional<Share> share;
};

// The one place that decides a verdict: from the findings, the rungs and the limits.
void decide(Result& result);

// Adds the limit unless it is there, and decides again.
void add_limit(Result& result, const Limit& limit);

// The highest --cover with which the same work would have exited 0, or none.
Rung passing_cover(const Result& result);

// The worst of them; bounded if there is none.
Verdict worst(std::span<const Result> results);

// The verdict that is left when accepted findings do not count.
Verdict verdict_past_accepted(const Result& result);

}  // namespace walcrash::result
