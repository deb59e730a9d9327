// --races on PostgreSQL. The driver's part is in driver/second_connection.h.
#pragma once

#include <string>

#include "walcrash/scenario/windows.h"

namespace walcrash::postgres {

// Holds the calls that the scripts' statements cause, one for each site, and tells the driver when
// the gate closes. `folder` is the scenario's own.
scenario::WindowPolicy window_policy(const std::string& folder);

}  // namespace walcrash::postgres
