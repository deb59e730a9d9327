// What a trace from outside must satisfy before anything else looks at it.
#pragma once

#include <cstdint>

#include "walcrash/trace/trace.h"

namespace walcrash::trace {

// Throws an Error that names the first inode or call at fault, unless: every id is in range, and
// every blob within `payload_size`; every name is one path component; no directory is ever inside
// itself; no offset passes the limits; and every event could have happened where it stands.
// It does not read the payloads, so it can run before they are loaded.
void validate(const Trace& trace, std::uint64_t payload_size);

inline void validate(const Trace& trace) {
  validate(trace, trace.payloads->size());
}

// For a trace that a Builder made: throws Error if it could be saved, but not loaded again.
void require_within_limits(const Trace& trace);

}  // namespace walcrash::trace
