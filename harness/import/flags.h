// Flags, from the names that strace prints to this machine's numbers.
#pragma once

#include "walcrash/import/value.h"

namespace walcrash::import {

// Throws Error for a flag that is not known here, or that strace had no name for.
int flag_bits(const Value& flags);

}  // namespace walcrash::import
