// The options that `postgres` and `vet postgres` share.
#pragma once

#include "walcrash/cli/verb.h"
#include "walcrash/postgres/request.h"

namespace walcrash::cli {

// Adds --sql, --setup, --standby, --set, --user and the options for models, faults and the search.
// The scenarios' names are left to the caller.
void add_postgres_options(Verb& verb, postgres::Request& request);

}  // namespace walcrash::cli
