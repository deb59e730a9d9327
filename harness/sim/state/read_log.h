#pragma once

#include <cstdint>
#include <vector>

#include "walcrash/sim/state/probe.h"

namespace walcrash::sim {

// The probes of one checker run, in the order of their first reading. A run of small sequential
// reads becomes one probe.
class ReadLog {
 public:
  void note(const Probe& probe);
  // Returns the probes, each once, and starts afresh.
  std::vector<Probe> take();
  void clear();

 private:
  void remove_repeats();

  std::vector<Probe> probes_;
  std::size_t distinct_ = 0;  // how many were left when repeats were last removed
  std::vector<std::uint32_t> slots_;
};

}  // namespace walcrash::sim
