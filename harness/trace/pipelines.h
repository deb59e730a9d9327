// Marks that reach standard output through a pipeline, as in `program | tee log`. The program then
// keeps its lines in a buffer, and the filter passes them on whenever it likes.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "walcrash/trace/trace.h"

namespace walcrash::trace {

class Pipelines {
 public:
  // What a process's standard input is, or the standard output that it writes to, in the kernel's
  // words. Only "pipe:[N]" counts.
  void reads(std::uint32_t pid, const std::string& file);
  void writes(std::uint32_t pid, const std::string& file);

  // Adds a limit if a process that changed or synced files is upstream of one that only prints.
  void note_limit(Trace& trace) const;

 private:
  std::map<std::uint32_t, std::string> inputs_;
  std::map<std::string, std::set<std::uint32_t>> writers_;
};

}  // namespace walcrash::trace
