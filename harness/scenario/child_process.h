// Work that needs a process of its own.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "walcrash/base/file.h"

namespace walcrash::scenario {

// A fork of this process. It is interrupted, as by SIGTERM, when this object goes or when its
// parent dies. No other thread may be at work while it is made.
class ChildProcess {
 public:
  static constexpr int kThrew = 125;  // then its output ends with the message

  // `work` gets a descriptor for its output, and returns the exit status.
  explicit ChildProcess(const std::function<int(int output)>& work);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // Waits a few milliseconds at most. Once it has ended, its status as a shell reports it. Throws
  // Interrupted.
  std::optional<int> poll();

  // Without blanks at either end.
  std::string output_tail() const;

 private:
  Fd output_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

// A wait status as a shell reports it.
int shell_status(int wait_status);

}  // namespace walcrash::scenario
