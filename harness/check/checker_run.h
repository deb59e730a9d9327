// The processes of one run of a checker, with those of its server.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "walcrash/check/command.h"
#include "walcrash/check/reads/watcher.h"
#include "walcrash/record/server/running_server.h"

namespace walcrash::check {

struct RunEnd {
  std::optional<int> status;  // the checker's wait status; none if it hung or did not get so far
  std::optional<record::RunningServer::Trouble> server;
  bool is_cut_off = false;  // so that the watcher may have missed a call
};

struct CheckerRun {
  const Commands* commands = nullptr;
  const tracer::Filter* filter = nullptr;
  Watcher* watcher = nullptr;
  std::string scratch_parent;
  std::function<bool()> is_spoilt;  // asked now and then; if so, the run is cut off

  // Returns once none of the processes is left. Throws OutOfTime past the deadline.
  RunEnd follow(tracer::Launch launch, Deadline deadline) const;
};

}  // namespace walcrash::check
