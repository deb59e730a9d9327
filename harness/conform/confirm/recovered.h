// What a real filesystem shows after a crash, in the form that checkers take.
#pragma once

#include <cstddef>

#include "walcrash/base/file.h"
#include "walcrash/trace/trace.h"

namespace walcrash::conform {

// Reads the directories that a Replayer has made in `top`. The result's only events are the
// promises among the first `events` of `original`.
trace::Trace read_recovered(const Fd& top, const trace::Trace& original, std::size_t events);

}  // namespace walcrash::conform
