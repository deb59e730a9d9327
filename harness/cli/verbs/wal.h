// What the verbs of the built-in log share.
#pragma once

#include <memory>

#include "walcrash/cli/options.h"
#include "walcrash/cli/outputs.h"
#include "walcrash/cli/shard.h"
#include "walcrash/wal/verify/verify.h"

namespace walcrash::cli {

using RequestPtr = std::shared_ptr<wal::Request>;

// Adds --set and --workload.
void add_strategy_options(Verb& verb, const RequestPtr& request);
void add_preemptions_option(Verb& verb, const RequestPtr& request);
void add_schedule_option(Verb& verb, const RequestPtr& request, std::string help);

// `verify --matrix`. Returns the exit code: 0 if every cell is as expected.
int verify_matrix(const wal::Request& common, const scenario::Settings& settings,
                  const Dealer& dealer, Outputs& outputs);

}  // namespace walcrash::cli
