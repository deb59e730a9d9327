// Running a workload again from the same starting directory, without losing what is there now.
#pragma once

#include <functional>
#include <string>

#include "walcrash/sim/state/states.h"

namespace walcrash::scenario {

// Throws Error unless `with_fresh_start` has a place for the directory's contents.
void require_room_aside(const std::string& directory);

// Calls `work` while `directory` holds the starting state of `trace`. Its real contents are not
// copied but moved, to a folder beside it, and they move back also if `work` throws: so they keep
// what no trace has, such as times, attributes and inode numbers. Should they not all move back,
// the folder stays, and the error names it.
void with_fresh_start(const std::string& directory, const sim::TracePtr& trace,
                      const std::function<void()>& work);

}  // namespace walcrash::scenario
