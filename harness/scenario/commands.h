// The commands that a report prints under a finding.
#pragma once

#include <string>

#include "walcrash/scenario/settings.h"

namespace walcrash::scenario {

// Sets each finding's `replay` and `confirm`. `trace_file` holds the trace that `result` speaks of.
// With --keep it is a name in that folder, which also gets a model that is not built in.
void add_commands(result::Result& result, const std::string& trace_file, const Settings& settings);

}  // namespace walcrash::scenario
