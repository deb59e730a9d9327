// Tells by their times whether the targets of outward symlinks changed during the run.
#pragma once

#include <ctime>

#include "walcrash/record/trace_writer.h"

namespace walcrash::record {

class OutwardLinks {
 public:
  // Before the workload starts.
  explicit OutwardLinks(const trace::Trace& start);

  // Lists what has changed since in Recording::changed_outside, with a warning for each link.
  // Notes the links that lead back, too.
  void report(TraceWriter& writer) const;

 private:
  timespec start_{};
};

}  // namespace walcrash::record
