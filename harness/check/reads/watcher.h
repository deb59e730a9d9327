// Follows one run of a checker, call by call.
#pragma once

#include "walcrash/check/reads/descriptor_calls.h"
#include "walcrash/check/reads/path_calls.h"
#include "walcrash/tracer/filter.h"

namespace walcrash::check {

// Traps every call that a Watcher has to see.
tracer::Filter checker_filter();

// Notes in `state` what the checker reads, and in the workspace what it may have changed.
class Watcher {
 public:
  Watcher(sim::View& state, Workspace& workspace, const LiveDirectory& live, OutsidePaths& outside)
      : workspace_(&workspace),
        tracker_(state, workspace.damage()),
        locator_(workspace, live, outside, tracker_) {}
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() = default;

  // The caller releases the call afterwards.
  void follow(StoppedCall& call);
  // After the run. Throws Error if a process that is not traced has used the state.
  void finish();

 private:
  Workspace* workspace_;
  ReadTracker tracker_;
  Locator locator_;
  PathCalls paths_{locator_, tracker_};
  DescriptorCalls descriptors_{locator_, tracker_};
};

}  // namespace walcrash::check
