// Whether a log's marks may have sat in a buffer, as they do unless standard output is a terminal.
#pragma once

#include <cstdint>
#include <map>

#include "walcrash/trace/pipelines.h"

namespace walcrash::import {

class Step;

// A runtime that buffers first asks what standard output is: C's at the first printf, and Python's
// or Perl's at the start. Its buffer shows when a process asks, works, and prints only as its last
// act. One that works on after printing does flush, or else gives several lines at once.
class Printing {
 public:
  // After each call. `logged` tells whether it added an event.
  void follow(const Step& step, bool logged);
  // Adds the limits that all this calls for.
  void note_limits(trace::Trace& trace) const;

 private:
  enum class State : std::uint8_t { kUnasked, kAsked, kWorked, kPrintedLast, kPrompt };

  std::map<trace::ProcessId, State> processes_;
  trace::Pipelines pipelines_;
};

}  // namespace walcrash::import
