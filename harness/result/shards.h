// What each shard of a command reports, and what all of them make together.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "walcrash/result/standing.h"

namespace walcrash::result {

// Whole scenarios, models or strategies, assigned to the shards in turn.
struct Assignment {
  Shard shard;
  std::uint64_t work = 0;          // a digest of all that decides what the scenarios are
  std::vector<std::string> names;  // of the scenarios of all shards, in order

  bool is_mine(std::size_t scenario) const { return scenario % shard.count + 1 == shard.index; }
};

// What `merge` must know beside the results. A shard of one search has no assignment: its results
// each have a Share.
struct Sharding {
  std::optional<Assignment> assignment;
  bool keep_going = false;  // the option that a split search ran with
};

using CommandResults =
    std::variant<std::vector<Result>, std::vector<ScenarioResult>, std::vector<MatrixEntry>>;

struct ShardReport {
  std::string file;  // for errors
  Sharding sharding;
  CommandResults results;  // those of whole scenarios have their own verdicts, not the shard's
};

// Throws Error for the report of a whole command.
Shard shard_of(const ShardReport& report);

struct Merged {
  CommandResults results;              // a scenario of a missing shard is an error
  std::optional<std::string> missing;  // as in "shard 2/4 is missing; ..."
};

// As one command would have given them. Throws Error unless these are shards of one work.
Merged merge_reports(std::vector<ShardReport> reports);

}  // namespace walcrash::result
