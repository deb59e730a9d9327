// Puts a finding's crash state on disk, to debug in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "walcrash/sim/state/states.h"

namespace walcrash::scenario {

struct Replayed {
  std::string directory;               // the first, where a checker starts; absolute
  std::vector<std::string> variables;  // NAME=VALUE, for the second and later ones
  std::string marks_file;
  std::size_t marks = 0;
  bool exited = false;
  std::string server;      // the command that the trace was recorded with, if any
  std::uint16_t port = 0;  // one that is free for it
};

// `directory` must be new or empty. The marks go beside it. Both are for their owner alone.
Replayed replay(const sim::TracePtr& trace, const model::Model& model,
                const std::string& state_name, const std::string& directory);

}  // namespace walcrash::scenario
