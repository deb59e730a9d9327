// Races that a recording may have missed.
#pragma once

#include <vector>

#include "walcrash/trace/fault.h"
#include "walcrash/trace/trace.h"

namespace walcrash::scenario {

// From the call that gives a file its name until the sync of its directory, another process can
// open the file, write to it and promise that data, under a name that a crash may still lose.
// Returns one delay for each call site that syncs such a file or its directory in that window,
// where some other process does write to the file: each holds the window open for one more run.
std::vector<trace::Fault> race_delays(const trace::Trace& trace);

}  // namespace walcrash::scenario
