// A workload's directory on a real filesystem.
#pragma once

#include <utility>

#include "walcrash/base/file.h"
#include "walcrash/litmus/operation.h"

namespace walcrash::conform {

// Every function throws Error if the filesystem refuses.
class WorkloadDirectory {
 public:
  // Makes its directories in `top`, which must stay open, and syncs `start` into them.
  WorkloadDirectory(const Fd& top, const litmus::Listing& start);

  void perform(const litmus::Operation& op);

  // What the workload's directory in `top` holds.
  static litmus::Listing read(const Fd& top);

 private:
  void commit_in_background();

  Fd work_;
  Fd elsewhere_;  // for the activity of other programs
  unsigned unrelated_files_ = 0;
};

}  // namespace walcrash::conform
