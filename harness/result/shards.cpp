#include "walcrash/result/shards.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/result/merge.h"

namespace walcrash::result {
namespace {

const std::vector<Result>& searches_of(const ShardReport& report) {
  return std::get<std::vector<Result>>(report.results);
}

bool same_work(const ShardReport& a, const ShardReport& b) {
  const std::optional<Assignment>& ours = a.sharding.assignment;
  const std::optional<Assignment>& theirs = b.sharding.assignment;
  if (ours || theirs) {
    return ours && theirs && ours->work == theirs->work && ours->names == theirs->names &&
           a.results.index() == b.results.index();
  }
  return std::ranges::equal(searches_of(a), searches_of(b), [](const Result& x, const Result& y) {
    return x.share && y.share && x.share->work == y.share->work;
  });
}

std::vector<Result> merge_searches(std::span<const ShardReport> reports) {
  std::vector<Result> merged;
  for (std::size_t i = 0; i < searches_of(reports[0]).size(); ++i) {
    std::vector<Result> parts;
    for (const ShardReport& report : reports) parts.push_back(searches_of(report)[i]);
    merged.push_back(merge(parts, reports[0].sharding.keep_going));
  }
  return merged;
}

// Each starts with the name that it was assigned by.
std::string_view assigned_name(const Result& result) {
  return result.model;
}
std::string_view assigned_name(const ScenarioResult& scenario) {
  return scenario.name;
}
std::string_view assigned_name(const MatrixEntry& entry) {
  return entry.result.name;
}

// Appends the other shards' items to those of the first, and restores their order.
template <typename Item>
void gather(std::vector<Item>& all, std::span<const ShardReport> others,
            const std::vector<std::string>& names) {
  for (const ShardReport& report : others) {
    std::ranges::copy(std::get<std::vector<Item>>(report.results), std::back_inserter(all));
  }
  std::ranges::stable_sort(all, {}, [&](const Item& item) {
    return std::ranges::max_element(names, {}, [&](const std::string& name) {
      return assigned_name(item).starts_with(name) ? name.size() : 0;
    });
  });
}

}  // namespace

Shard shard_of(const ShardReport& report) {
  if (report.sharding.assignment) return report.sharding.assignment->shard;
  const auto* results = std::get_if<std::vector<Result>>(&report.results);
  if (results == nullptr || results->empty() || !results->front().share) {
    fail("{} is not the report of a shard; make it with --shard I/N --json FILE", report.file);
  }
  return results->front().share->shard;
}

Merged merge_reports(std::vector<ShardReport> reports) {
  std::vector<Shard> shards;
  for (const ShardReport& report : reports) {
    shards.push_back(shard_of(report));
    if (same_work(reports[0], report)) continue;
    fail("{} and {} are shards of different work; give each the same input, models and options",
         reports[0].file, report.file);
  }
  const std::optional<std::string> missing = missing_shards(shards);
  // So that the order of the files changes nothing.
  std::ranges::sort(reports, {}, [](const ShardReport& report) { return shard_of(report).index; });
  const std::optional<Assignment>& assignment = reports[0].sharding.assignment;
  if (!assignment) return {merge_searches(reports), missing};
  if (auto* scenarios = std::get_if<std::vector<ScenarioResult>>(&reports[0].results)) {
    for (std::size_t i = 0; i < assignment->names.size(); ++i) {
      const auto index = static_cast<unsigned>((i % assignment->shard.count) + 1);
      if (std::ranges::count(shards, index, &Shard::index) > 0) continue;
      scenarios->push_back(
          {.name = assignment->names[i],
           .error = fmt::format("shard {}/{} is missing", index, assignment->shard.count)});
    }
  }
  std::visit([&](auto& all) { gather(all, std::span(reports).subspan(1), assignment->names); },
             reports[0].results);
  return {std::move(reports[0].results), missing};
}

}  // namespace walcrash::result
