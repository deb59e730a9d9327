// The directory after the run, which is the evidence that a log holds every change.
#pragma once

#include <optional>

#include "walcrash/trace/builder.h"

namespace walcrash::import {

// Throws an Error that names the first difference between the imported trace's end and `after`, a
// trace without events. Takes from there what a log does not show: the files' times, and the owners
// and modes that new ones were given. Without `after` the trace gets a limit, and times that only
// keep the order.
void hold_against_after(trace::Builder& imported, const std::optional<trace::Trace>& after);

}  // namespace walcrash::import
