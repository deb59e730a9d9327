// PostgreSQL's calls and the scenarios' marks, as a trace shows them.
#pragma once

#include <algorithm>
#include <string_view>

#include "walcrash/scenario/scenario.h"

namespace walcrash::postgres {

// The first of `calls` that passes the test, or null.
template <typename Test>
const result::Call* first(scenario::Calls calls, Test test) {
  const auto found = std::ranges::find_if(calls, test);
  return found == calls.end() ? nullptr : &*found;
}

// Each takes the whole trace. Nothing is after a call that is null, and everything is before it.
scenario::Calls after(scenario::Calls calls, const result::Call* call);
scenario::Calls between(scenario::Calls calls, const result::Call* start, const result::Call* end);

// The first mark that starts with these words, or null.
const result::Call* mark(scenario::Calls calls, std::string_view words);

// Whether any of `calls` is of this kind, on a path that starts so.
bool any(scenario::Calls calls, std::string_view kind, std::string_view path_start);

// An fsync or an fdatasync.
bool is_sync(const result::Call& call);

// A segment gets its name by rename, or in older versions by link. It was filled as a temporary
// file if it is created, and was another segment if it is recycled.
bool creates_segment(const result::Call& call);
bool recycles_segment(const result::Call& call);

}  // namespace walcrash::postgres
