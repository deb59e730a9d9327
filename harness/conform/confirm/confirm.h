// Whether a real kernel leaves a state that fails as a finding does: `walcrash confirm`.
#pragma once

#include <functional>
#include <string>

#include "walcrash/conform/filesystem.h"
#include "walcrash/explore/prover.h"

namespace walcrash::conform {

struct ConfirmRequest {
  Filesystem filesystem;
  std::string image;  // the file for the disk, if the finding is confirmed
  // Runs the work that needs root. The checker runs outside it.
  std::function<void(const std::function<void()>&)> as_root;
};

// The finding must be one that `prover` has made of this trace and model. Throws Error if the trace
// cannot be replayed.
result::Confirmation confirm(const ConfirmRequest& request, explore::Prover& prover,
                             const sim::TracePtr& trace, const model::Model& model,
                             const result::Finding& finding);

}  // namespace walcrash::conform
