// A server that walcrash starts before a workload or a checker, and stops after it.
#pragma once

#include <optional>
#include <string>

namespace walcrash::record {

// Both commands are for sh, and run in the directory under test or in a crash state.
struct Server {
  std::string command;                    // empty if there is no server
  std::string ready;                      // exits 0 once the server takes requests
  std::optional<int> stop_signal;         // SIGTERM, unless it is set
  std::optional<double> timeout_seconds;  // to get ready, and again to stop

  explicit operator bool() const { return !command.empty(); }
  double timeout() const { return timeout_seconds.value_or(60); }
};

}  // namespace walcrash::record
