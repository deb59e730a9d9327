// Puts the shards of one piece of work together again.
#pragma once

#include <span>

#include "walcrash/result/result.h"

namespace walcrash::result {

// Says which of 1/N to N/N are missing, if any. Throws Error if one is there twice, or has another
// N.
std::optional<std::string> missing_shards(std::span<const Shard> shards);

// Marks the result of a whole search as part of a shard, which never says proved.
void withhold_proof(Result& result);
// Undoes that, once all the shards are there.
void release_proof(Result& result);

// The result of the whole search, from all its shards, which each have a Share. It is proved only
// if they provably cover every state. Throws Error if one is missing, or is of other work.
// `keep_going` is the option that the shards ran with.
Result merge(std::span<const Result> shards, bool keep_going);

}  // namespace walcrash::result
