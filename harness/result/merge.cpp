#include "walcrash/result/merge.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "walcrash/base/error.h"

namespace walcrash::result {
namespace {

std::string& text_of(std::string& sentence) {
  return sentence;
}

std::string& text_of(Limit& limit) {
  return limit.text;
}

// A sentence that not every shard says is given with the shard that says it.
template <typename Sentence>
std::vector<Sentence> merge_sentences(std::span<const Result> shards,
                                      std::vector<Sentence> Scope::* member) {
  std::vector<Sentence> merged;
  for (const Result& shard : shards) {
    for (const Sentence& sentence : shard.scope.*member) {
      const auto says_it = [&](const Result& other) {
        return std::ranges::count(other.scope.*member, sentence) > 0;
      };
      if (!std::ranges::all_of(shards, says_it)) {
        text_of(merged.emplace_back(sentence))
            .insert(0, fmt::format("Shard {}: ", shard.share->shard.index));
      } else if (&shard == shards.data()) {
        merged.push_back(sentence);
      }
    }
  }
  return merged;
}

// The smallest finding of each cause. Each shard stops at its own first failing stage, so what lies
// beyond the first of all is dropped, as a search in one piece would never have met it.
std::vector<Finding> merge_findings(std::span<const Result> shards, bool keep_going) {
  std::vector<Finding> all;
  for (const Result& shard : shards) {
    all.insert(all.end(), shard.violations.begin(), shard.violations.end());
  }
  std::ranges::stable_sort(all, {}, [](const Finding& finding) {
    return std::tuple(finding.stage, finding.lost.size(), finding.calls_before);
  });
  const auto first_new = std::ranges::find_if(all, [](const Finding& f) { return !f.accepted; });
  const bool stops = first_new != all.end() && !keep_going;

  std::vector<Finding> merged;
  for (const Finding& finding : all) {
    if (stops && finding.stage > first_new->stage) break;
    const auto known = std::ranges::find(merged, finding.fingerprint, &Finding::fingerprint);
    if (known == merged.end()) {
      merged.push_back(finding);
      continue;
    }
    // Not their sum: all shards explore the first classes.
    known->occurrences = std::max(known->occurrences, finding.occurrences);
    if (!finding.accepted) known->accepted.reset();
  }
  return merged;
}

std::optional<std::string> require_one_search(std::span<const Result> shards) {
  std::vector<Shard> places;
  for (const Result& shard : shards) {
    if (!shard.share) fail("the result under {} is of a whole search, not a shard", shard.model);
    if (shard.share->work != shards[0].share->work) {
      fail(
          "shards {} and {} are of different work: give each the same trace, checks, models and "
          "options",
          shards[0].share->shard.index, shard.share->shard.index);
    }
    places.push_back(shard.share->shard);
  }
  return missing_shards(places);
}

}  // namespace

std::optional<std::string> missing_shards(std::span<const Shard> shards) {
  if (shards.empty()) fail("there are no shards to merge");
  const unsigned count = shards[0].count;
  std::set<unsigned> seen;
  for (const Shard shard : shards) {
    if (shard.count != count) {
      fail("shards {}/{} and {}/{} are of different splits; run all with the same N",
           shards[0].index, count, shard.index, shard.count);
    }
    if (shard.index < 1 || shard.index > count) fail("there is no shard {}/{}", shard.index, count);
    if (!seen.insert(shard.index).second) fail("shard {}/{} is given twice", shard.index, count);
  }
  if (seen.size() == count) return std::nullopt;
  unsigned missing = 1;
  while (seen.contains(missing)) ++missing;
  const std::size_t others = count - seen.size() - 1;
  return fmt::format("shard {}/{} is missing{}; there is no verdict without all of them", missing,
                     count, others == 0 ? "" : fmt::format(", and {} more", others));
}

void withhold_proof(Result& result) {
  add_limit(result, shard_limit());
}

void release_proof(Result& result) {
  std::erase(result.scope.limits, shard_limit());
  decide(result);
}

Result merge(std::span<const Result> shards, bool keep_going) {
  const std::optional<std::string> missing = require_one_search(shards);
  Result whole{.name = shards[0].name,
               .model = shards[0].model,
               .scope = shards[0].scope,
               .violations = merge_findings(shards, keep_going)};
  for (const Result& shard : shards) {
    whole.crash_points = std::max(whole.crash_points, shard.crash_points);
    whole.checker_runs += shard.checker_runs;
    whole.classes += shard.classes;
    whole.seconds += shard.seconds;
    whole.scope.covered = std::min(whole.scope.covered, shard.scope.covered);
  }
  for (const auto member : {&Scope::notes, &Scope::warnings}) {
    whole.scope.*member = merge_sentences(shards, member);
  }
  whole.scope.limits = merge_sentences(shards, &Scope::limits);

  const auto assigned_alike = [&](const Result& shard) {
    return shard.share->deals == shards[0].share->deals;
  };
  const auto is_accepted = [](const Finding& finding) { return finding.accepted.has_value(); };
  if (std::ranges::all_of(whole.violations, is_accepted) &&
      !std::ranges::all_of(shards, assigned_alike)) {
    // Only the classes of `all` are assigned by what the checker reads.
    whole.scope.covered = std::min(whole.scope.covered, Rung::kEdges);
    whole.scope.limits.push_back({Limit::Kind::kSearch,
                                  "The shards did not assign the same classes, so states may lie "
                                  "between them. One ran out of time, or the checker does not "
                                  "always read in the same order: then check in one piece."});
  }
  if (missing) {
    whole.scope.covered = Rung::kNone;
    whole.scope.limits.push_back({.text = "Only some states were searched: " + *missing + "."});
  }
  release_proof(whole);
  return whole;
}

}  // namespace walcrash::result
