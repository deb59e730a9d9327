// The options that `postgres` and `vet postgres` share.
#pragma once

#include "walcrash/cli/outputs.h"
#include "walcrash/cli/verb.h"
#include "walcrash/postgres/fuzz/fuzz.h"

namespace walcrash::cli {

// Adds --sql, --setup, --standby, --set, --user and the options for models, faults and the search.
// The scenarios' names are left to the caller.
// A repeatable option whose values are GUC=VALUE.
void add_setting_option(Verb& verb, const std::string& name, std::string help,
                        std::vector<std::string>& assignments);

void add_postgres_options(Verb& verb, postgres::Request& request);

postgres::FuzzListener fuzz_listener(Outputs& outputs);

}  // namespace walcrash::cli
