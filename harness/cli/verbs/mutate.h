#pragma once

#include "walcrash/cli/outputs.h"
#include "walcrash/vet/mutation.h"

namespace walcrash::cli {

// Writes the files, prints which syncs are needed, and returns the exit code.
int conclude_mutation(const trace::Trace& trace, vet::Mutation mutation, Outputs& outputs);

}  // namespace walcrash::cli
