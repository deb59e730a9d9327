// The second recording of a scenario, which is held against the live server; see oracle/oracle.h.
#pragma once

#include "walcrash/scenario/scenario.h"

namespace walcrash::postgres {

// Whether wal_consistency_checking, which adds a page image to each record, would leave the WAL of
// these calls small enough to replay at every promise.
bool has_little_wal(scenario::Calls calls);

// Runs `live`, with a time limit of its own, and adds what it shows. `live` has the settings
// of the first recording, but for its workload and its oracle.
void add_live_recording(scenario::Scenario live, bool consistency, scenario::Outcome& outcome);

}  // namespace walcrash::postgres
