// The option --shard I/N.
#pragma once

#include <optional>
#include <vector>

#include "walcrash/cli/verb.h"
#include "walcrash/result/shards.h"

namespace walcrash::cli {

// `help` says what is split.
CLI::Option* add_shard_option(Verb& verb, std::string_view help,
                              std::optional<result::Shard>& shard);

// For a verb that assigns whole scenarios, models or strategies to its shards.
class ScenarioShard {
 public:
  // Adds --shard to `verb`. The options that it has by now decide what the work is, and all the
  // shards must agree on them; so add the outputs afterwards.
  explicit ScenarioShard(Verb& verb);

  // Leaves this shard's own in `all`. The shards must also agree on `input`.
  template <typename Named>
  result::Sharding narrow(std::vector<Named>& all, std::string_view input = {}) const {
    if (!shard_) return {};
    result::Assignment assignment{.shard = *shard_, .work = work(input)};
    for (Named& item : std::exchange(all, {})) {
      assignment.names.push_back(item.name);
      if (assignment.is_mine(assignment.names.size() - 1)) all.push_back(std::move(item));
    }
    return {.assignment = std::move(assignment)};
  }

  unsigned count() const { return shard_ ? shard_->count : 1; }
  unsigned index() const { return shard_ ? shard_->index : 1; }
  // A digest of `input` and of the options that decide what the work is.
  std::uint64_t work(std::string_view input) const;

 private:
  std::string verb_;
  std::vector<CLI::Option*> options_;
  std::optional<result::Shard> shard_;
};

}  // namespace walcrash::cli
