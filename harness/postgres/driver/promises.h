// What all sessions of the driver share: it decides what a statement promises, and prints the mark.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "walcrash/postgres/promise.h"

namespace walcrash::postgres {

struct DriverOptions {
  std::string home;                 // the folder of the scripts
  std::string sockets;              // has the folders primary, standby and driver
  std::optional<std::string> live;  // the folder for the live server's digests
  std::optional<std::string> gate;  // a FIFO that gets a byte when the gate closes
  // synchronous_commit, as --set has it. If that is off, no commit is excused for being lazy.
  std::string given_commit;
  bool standby = false;
  bool faults = false;  // the server may fail, and come back

  // A regression test has thousands of statements, most of which only read. Those promise nothing.
  struct Test {
    std::uint64_t seed = 0;
    std::uint64_t checkpoint_period = 1;  // in statements; the place in it is seeded
  };
  std::optional<Test> test;
};

// Safe from several threads.
class Promises {
 public:
  explicit Promises(DriverOptions options) : options_(std::move(options)) {}

  const DriverOptions& options() const { return options_; }

  // Takes note of SQL that bears on later statements, as a function's body or a setting may.
  void read(std::string_view sql);
  // Whether a session's synchronous_commit may be the script's own doing.
  bool script_sets_commit() const { return sets_commit_; }

  void begin(std::string_view sql);
  // `setting` is synchronous_commit as the statement began, if it was asked. `place` is
  // "FILE:LINE".
  void end(const Statement& statement, const std::optional<std::string>& setting,
           std::string_view place);
  // The running statement has no answer, so nobody knows whether it committed.
  void abandon(std::string_view sql);

  void announce_start();
  void announce_end();
  // Waits until the standby has replayed all that was committed.
  void catch_up();
  // Ends a run with a gate. A race may spoil even the state with nothing lost, so this reads the
  // live server. With `checkpoint` one comes first, which shows what the race hid from the next.
  void end_gated_run(bool checkpoint);

 private:
  std::optional<std::string> ask_primary(std::string_view sql) const;
  bool waits_for_flush(std::string_view setting) const;
  bool has_changed_nothing(const Statement& statement);
  std::string_view flush_position() const;
  bool is_flushed(const std::string& position) const;
  void await_replay() const;
  void print(const Promise& promise);
  std::optional<LiveReading> next_reading();
  void read_live(const LiveReading& reading, std::string_view after) const;

  DriverOptions options_;
  std::atomic<bool> sets_commit_ = false;
  std::atomic<bool> sets_commit_in_a_body_ = false;
  std::atomic<bool> commits_elsewhere_ = false;  // than in a statement of the script

  std::mutex mutex_;
  unsigned running_ = 0;                  // statements, but for checkpoints
  bool several_commits_ = false;          // since the last promise
  bool lazy_commit_ = false;              // likewise
  std::optional<std::string> unflushed_;  // the WAL position that a lazy commit waits for
  // No earlier transaction has unflushed WAL.
  std::optional<std::string> oldest_unflushed_;
  unsigned readings_ = 0;
  std::uint64_t statements_ = 0;
  std::uint64_t failures_ = 0;
  std::optional<std::string> wal_end_;  // at the last promise of a regression test
};

}  // namespace walcrash::postgres
