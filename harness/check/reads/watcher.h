// Follows one run of a checker, call by call.
#pragma once

#include "walcrash/check/reads/descriptor_calls.h"
#include "walcrash/check/reads/path_calls.h"
#include "walcrash/tracer/filter.h"

namespace walcrash::check {

enum class Watch : std::uint8_t {
  kAll,
  kChanges,  // all of the state counts as read, which spares most stops
};

// Traps every call that such a Watcher has to see.
tracer::Filter checker_filter(Watch watch);

// Notes in `state` what the checker reads, and in the workspace what it may have changed.
class Watcher {
 public:
  Watcher(sim::View& state, const Surroundings& around, Watch watch)
      : state_(&state),
        watch_(watch),
        workspace_(around.workspace),
        tracker_(state, workspace_->damage()),
        locator_(state.trace(), around, tracker_) {}
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() = default;

  // The caller releases the call afterwards.
  void follow(StoppedCall& call);
  // After the run. Throws Error if a process that is not traced has used the state.
  void finish();
  bool sees_reads() const { return watch_ == Watch::kAll; }
  void forget(const tracer::Tracee& gone) { locator_.forget(gone); }

  // Whether the checker may have taken `word` from the state, or have looked for it there: it is a
  // name in the trace, or in a small file that was read, such as a torn script.
  bool may_come_from_state(const std::string& word) const;

 private:
  void dispatch(StoppedCall& call);

  sim::View* state_;
  Watch watch_;
  Workspace* workspace_;
  ReadTracker tracker_;
  Locator locator_;
  PathCalls paths_{locator_, tracker_};
  DescriptorCalls descriptors_{locator_, tracker_};
};

}  // namespace walcrash::check
