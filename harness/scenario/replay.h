// Puts a finding's crash state on disk, to debug in.
#pragma once

#include <cstddef>
#include <string>

#include "walcrash/sim/state/states.h"

namespace walcrash::scenario {

struct Replayed {
  std::string directory;  // absolute
  std::string marks_file;
  std::size_t marks = 0;
  bool exited = false;
};

// `directory` must be new or empty. The marks go beside it. Both are for their owner alone.
Replayed replay(const sim::TracePtr& trace, const model::Model& model,
                const std::string& state_name, const std::string& directory);

}  // namespace walcrash::scenario
