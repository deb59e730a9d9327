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
  // Whether the run came upon a file, be it one that never changes. `take` leaves this alone.
  void note_file() { found_file_ = true; }
  bool found_file() const { return found_file_; }
  // Returns the probes, each once, and starts afresh.
  std::vector<Probe> take();
  void clear();

 private:
  void remove_repeats();

  std::vector<Probe> probes_;
  std::size_t distinct_ = 0;  // how many were left when repeats were last removed
  std::vector<std::uint32_t> slots_;
  bool found_file_ = false;
};

}  // namespace walcrash::sim
