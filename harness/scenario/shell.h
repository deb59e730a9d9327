// Commands that are not traced: a scenario's setup, and a server that it talks to.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "walcrash/base/stop.h"
#include "walcrash/scenario/child_process.h"

namespace walcrash::scenario {

// `sh -c`, without input. Its output is kept for error messages.
//
// All that it starts, daemons too, is ended when the shell exits, when this object goes, or when
// walcrash is killed: first with SIGTERM, then with SIGKILL.
class Shell {
 public:
  // `what` names it in errors. `environment` is NAME=VALUE, on top of the caller's.
  Shell(std::string what, const std::string& command, const std::string& directory,
        std::span<const std::string> environment);

  // Each throws Error if the shell fails first, or the deadline passes.
  void finish(Deadline deadline);
  void await_line(std::string_view line, Deadline deadline);

 private:
  std::optional<int> poll(Deadline deadline);
  std::string output_tail() const;

  std::string what_;
  ChildProcess supervisor_;
};

}  // namespace walcrash::scenario
