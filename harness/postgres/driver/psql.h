// The psql that runs one script.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>

#include "walcrash/base/file.h"

namespace walcrash::postgres {

class Psql {
 public:
  // The text of the notice that makes psql tell where it is.
  static constexpr std::string_view kQuestion = "walcrash asks for the line";

  // Starts `program` on the file `script`, beside which a file NAME.name says what to call it. Its
  // connections go to the folder `host`.
  Psql(const std::string& program, std::string script, const std::string& host);

  pid_t pid() const { return pid_; }
  // Does nothing once it has ended.
  void kill() const;
  // Passes its messages on until it ends, and returns its exit status.
  int follow();
  // From another thread: waits for its answer to kQuestion, as in "a.sql:3".
  std::string take_place();

 private:
  void take_message(std::string line);

  std::string script_;
  std::string name_;
  Fd messages_;
  pid_t pid_ = 0;
  Fd process_;  // a pidfd

  std::mutex mutex_;
  std::condition_variable answered_;
  std::deque<std::string> places_;
};

}  // namespace walcrash::postgres
