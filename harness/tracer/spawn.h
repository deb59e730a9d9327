// Starts a program under ptrace and a seccomp filter.
#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "walcrash/tracer/filter.h"

namespace walcrash::tracer {

struct Launch {
  static constexpr int kNull = -1;  // /dev/null

  std::vector<std::string> command;      // found through the PATH of its environment
  std::string working_directory;         // empty for the caller's
  std::vector<std::string> environment;  // NAME=VALUE, on top of the caller's
  std::array<int, 3> stdio{kNull, kNull, kNull};
  bool inherit_descriptors = false;  // also the caller's others, unless they are close-on-exec
};

// Returns the process, traced by the calling thread and stopped at the end of its execve. It has a
// session of its own, default signal dispositions and no blocked signal. The cost does not grow
// with the caller's memory.
pid_t spawn_traced(const Launch& launch, const Filter& filter);

}  // namespace walcrash::tracer
