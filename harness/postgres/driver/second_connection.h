// What acts inside a window of --races. When the gate closes on a statement's call, it runs a whole
// checkpoint. It also runs the scripts' own checkpoints up to then, so that when the gate closes on
// a call of one of those, the script's session is free for the next statements.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>

#include "walcrash/postgres/driver/promises.h"

namespace walcrash::postgres {

// Safe from several threads. It must live until the process ends.
class SecondConnection {
 public:
  enum class Checkpoint : std::uint8_t {
    kDeclined,  // the session is to run it itself
    kDone,
    kOvertaken,  // the gate has closed, and it is still running
  };

  // Does nothing without a gate in the options.
  explicit SecondConnection(const DriverOptions& options);

  // For a script's CHECKPOINT.
  Checkpoint run_for_script();
  // Waits for its checkpoints, and starts no more. Throws Error if one has failed.
  void finish();

 private:
  // With the mutex held.
  void start_checkpoint();

  const DriverOptions* options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool awaits_window_;
  unsigned running_ = 0;
  bool failed_ = false;
};

}  // namespace walcrash::postgres
