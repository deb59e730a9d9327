// Commands that are not traced: a scenario's setup, and a server that it talks to.
#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "walcrash/base/file.h"
#include "walcrash/base/stop.h"

namespace walcrash::scenario {

// `sh -c`, in a process group of its own and without input. Its output is kept for error messages.
class Shell {
 public:
  // `what` names it in errors. `environment` is NAME=VALUE, on top of the caller's.
  Shell(std::string what, const std::string& command, const std::string& directory,
        std::span<const std::string> environment);
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  // Asks the whole group to end, and kills what is left of it once the shell has gone.
  ~Shell();

  // Each throws Error if the shell fails first, or the deadline passes.
  void finish(Deadline deadline);
  void await_line(std::string_view line, Deadline deadline);

 private:
  // Its status as a shell reports it, once it has ended. It stays a zombie, which keeps the group's
  // number from being used again.
  std::optional<int> status() const;
  void pause(Deadline deadline) const;
  std::string output_tail() const;

  std::string what_;
  Fd output_;
  pid_t pid_ = 0;
};

}  // namespace walcrash::scenario
