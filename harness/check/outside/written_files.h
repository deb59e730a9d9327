// The files outside that the workload changed, where a checker goes to them by no link of the
// state. It would find them as the run left them, whenever the crash was.
#pragma once

#include <map>
#include <set>
#include <string>

#include "walcrash/check/outside/live_directory.h"
#include "walcrash/check/reads/stopped_call.h"

namespace walcrash::check {

// Serves one run. A checker may write to such a file, and use it once it has replaced it: a scratch
// file may well have one name in the workload and in the checker.
class WrittenFiles {
 public:
  explicit WrittenFiles(const LiveDirectory& live) : live_(&live) {}

  // For a call whose path `asked` ends at `end`, which is at the real `path`. Returns whether that
  // is such a file. Throws Error if the call would read it.
  bool arrive(const StoppedCall& call, const std::string& asked, const tracer::Handle& end,
              const std::string& path);
  // Throws Error if the checker has asked about one, and has not gone on to replace it.
  void finish() const;

 private:
  const LiveDirectory* live_;
  std::set<std::string> replaced_;
  std::map<std::string, std::string> asked_about_;  // with who called what
};

}  // namespace walcrash::check
