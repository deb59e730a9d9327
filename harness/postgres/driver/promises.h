// What all sessions of the driver share: it decides what a statement promises, and prints the mark.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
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
  bool standby = false;
  bool faults = false;  // the server may fail, and come back
};

// Safe from several threads.
class Promises {
 public:
  explicit Promises(DriverOptions options) : options_(std::move(options)) {}

  const DriverOptions& options() const { return options_; }

  // Takes note of SQL that bears on later statements, as a function's body or a setting may.
  void read(std::string_view sql);
  // Whether a session's synchronous_commit may be the script's own doing. If it is --set's, the
  // promises stand, and are broken.
  bool script_sets_commit() const { return sets_commit_; }

  // Throws Error if another session's statement is running: their commits would have no order.
  void begin(std::string_view sql);
  // `setting` is synchronous_commit as the statement began, if it was asked. `place` is
  // "FILE:LINE".
  void end(const Statement& statement, const std::optional<std::string>& setting,
           std::string_view place);
  // The running statement has no answer, so nobody knows whether it committed.
  void abandon(std::string_view sql);

  void announce_start();
  // Waits until the standby has replayed all that was committed.
  void catch_up();

 private:
  std::optional<std::string> ask_primary(std::string_view sql) const;
  bool is_flushed(const std::string& position) const;
  void await_replay() const;
  void print(const Promise& promise);

  DriverOptions options_;
  std::atomic<bool> sets_commit_ = false;
  std::atomic<bool> sets_commit_in_a_body_ = false;
  std::atomic<bool> connects_to_itself_ = false;
  std::atomic<int> running_ = 0;

  std::mutex mutex_;
  bool several_commits_ = false;          // since the last promise
  bool lazy_commit_ = false;              // likewise
  std::optional<std::string> unflushed_;  // the WAL position that a lazy commit waits for
  unsigned readings_ = 0;
};

// The places in the script, as psql's messages name them, on their way from the thread that reads
// those to the session that caused them.
class Places {
 public:
  // The text of the notice that makes psql tell where it is.
  static constexpr std::string_view kQuestion = "walcrash asks for the line";

  void add(std::string place);
  // Waits for the next one.
  std::string take();

 private:
  std::mutex mutex_;
  std::condition_variable added_;
  std::deque<std::string> places_;
};

}  // namespace walcrash::postgres
