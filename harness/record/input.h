// Our own standard input, for workloads to read.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <thread>

#include "walcrash/base/file.h"

namespace walcrash::record {

class Input {
 public:
  // Null for a terminal, or if there is none. With `repeats`, every run reads the same bytes.
  static std::shared_ptr<const Input> standard(bool repeats);

  // What one run reads.
  struct Feed {
    Fd read_end;
    std::jthread relay;  // stops first
  };

  // For one run at a time, in this process or in a child.
  Feed feed() const;
  // Throws Error if a run has been given less than it asked for.
  void require_whole() const;

 private:
  void relay(const std::stop_token& stop, Fd pipe) const;

  off_t start_ = -1;  // of a file
  Fd kept_;           // what has come through a pipe so far
  mutable std::atomic<bool> failed_ = false;
};

}  // namespace walcrash::record
