// Holds one call until the other threads have gone as far as they can without it.
//
// The gate looks at them every few milliseconds, and opens once they all wait, and no timeout that
// is near will end a wait. A thread that polls or spins never gets there, and none can tell it from
// one that is about to act. But whatever they did in a run without the gate took no longer than
// that run, so they get that long, with a margin. Their clock stands still while one of them waits
// for a core or a slow disk, so a busy machine opens the same windows as an idle one.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string_view>

#include "walcrash/base/stop.h"
#include "walcrash/trace/builder.h"
#include "walcrash/trace/fault.h"
#include "walcrash/tracer/activity.h"
#include "walcrash/tracer/tracer.h"

namespace walcrash::record {

struct GateOptions {
  double plain_seconds = 0;  // how long the workload takes without the gate
  double least_seconds = 1;  // what pollers and spinners get on top of that
  // False if it is known that no signal of a timer, and no outside peer, will move the workload on.
  bool may_be_woken = true;
  std::function<void()> on_close;  // for a workload that is to act inside the window
};

class Gate {
 public:
  Gate(const GateOptions& options, tracer::Tracer& tracer, trace::Builder& builder)
      : options_(&options), tracer_(&tracer), builder_(&builder) {}

  // The thread that is held, or 0.
  pid_t held() const { return held_; }

  // Notes it in the trace. The caller keeps the thread stopped.
  void close(pid_t thread, const trace::Origin& origin, const trace::Attempt& attempt);
  // To be called after each stop and tick while it is closed. `more_to_come` if the recorder keeps
  // another thread stopped for a time. Returns whether it has opened.
  bool watch(bool more_to_come);
  // The thread has ended.
  void forget(pid_t thread);

 private:
  struct Other {
    tracer::Activity activity;
    double clock = 0;
  };

  // Returns whether all wait, as they did at the last look, and none for a time that is near.
  bool look(double elapsed);
  // Until when on the clock something unseen may end a wait.
  double wakers_until() const;
  double patience() const;
  void open(std::string_view reason);

  const GateOptions* options_;
  tracer::Tracer* tracer_;
  trace::Builder* builder_;

  pid_t held_ = 0;
  trace::Origin origin_;
  std::map<pid_t, Other> others_;
  Stopwatch since_look_;
  double clock_ = 0;  // the seconds that the slowest of the others has had
  double until_ = 0;
};

}  // namespace walcrash::record
