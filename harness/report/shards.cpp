#include "walcrash/report/shards.h"

#include <algorithm>
#include <array>

#include "walcrash/base/error.h"
#include "walcrash/report/json.h"
#include "walcrash/result/merge.h"

namespace walcrash::report {
namespace {

using result::Result;

struct ShardReport {
  const NamedReport* source = nullptr;
  std::vector<Result> results;
  std::optional<Deal> deal;
  Judgement judgement;
  bool keep_going = false;
};

ShardReport read_report(const NamedReport& report) {
  ShardReport shard{.source = &report};
  try {
    shard.results = results_from(report.document);
    if (const Json* deal = report.document.find("deal")) {
      shard.deal = deal_from(*deal);
      shard.judgement = judgement_from(report.document.at("judgement"));
    }
    if (const Json* flag = report.document.find("keep_going")) shard.keep_going = flag->boolean();
  } catch (const Error& error) {
    fail("{} is not a report of this version of walcrash: {}", report.file, error.what());
  }
  if (!shard.deal && (shard.results.empty() || !shard.results[0].share)) {
    fail("{} is not the report of a shard; make it with --shard I/N --json FILE", report.file);
  }
  return shard;
}

void require_same_work(const ShardReport& a, const ShardReport& b) {
  const auto same_search = [](const Result& x, const Result& y) {
    return x.share && y.share && x.share->work == y.share->work;
  };
  const bool same = a.deal && b.deal
                        ? a.deal->work == b.deal->work && a.deal->names == b.deal->names
                        : std::ranges::equal(a.results, b.results, same_search);
  if (!same || a.deal.has_value() != b.deal.has_value()) {
    fail("{} and {} are shards of different work; give each the same input, models and options",
         a.source->file, b.source->file);
  }
}

Merged merge_searches(std::span<const ShardReport> shards) {
  Merged merged;
  for (std::size_t i = 0; i < shards[0].results.size(); ++i) {
    std::vector<Result> parts;
    for (const ShardReport& shard : shards) parts.push_back(shard.results[i]);
    merged.results.push_back(result::merge(parts, shards[0].keep_going));
  }
  merged.document = json(merged.results);
  return merged;
}

// The place of the scenario that `name` belongs to: a result's name starts with its scenario's.
std::size_t place_of(const Deal& deal, const std::string& name) {
  const auto match = [&](const std::string& scenario) {
    return name.starts_with(scenario) ? scenario.size() : 0;
  };
  return static_cast<std::size_t>(std::ranges::max_element(deal.names, {}, match) -
                                  deal.names.begin());
}

// One list of all the shards, in the order that a single run would have given it.
Json::Array gather(std::span<const ShardReport> shards, const std::string& key) {
  Json::Array all;
  for (const ShardReport& shard : shards) {
    const Json::Array& part = shard.source->document.at(key).array();
    all.insert(all.end(), part.begin(), part.end());
  }
  std::ranges::stable_sort(all, {}, [&](const Json& item) {
    return place_of(*shards[0].deal, item.at("name").string());
  });
  return all;
}

Judgement merge_judgements(std::span<const ShardReport> shards) {
  constexpr std::array kBestToWorst{0, 3, 1, 2};
  const auto badness = [&](int code) { return std::ranges::find(kBestToWorst, code); };
  Judgement merged;
  for (const ShardReport& shard : shards) {
    merged.exit_code = std::ranges::max(merged.exit_code, shard.judgement.exit_code, {}, badness);
    const std::vector<TestCase>& cases = shard.judgement.cases;
    merged.cases.insert(merged.cases.end(), cases.begin(), cases.end());
  }
  std::ranges::stable_sort(
      merged.cases, {}, [&](const TestCase& test) { return place_of(*shards[0].deal, test.name); });
  return merged;
}

void reword_scenarios(Json& document, std::string_view verdict, std::string_view as) {
  if (document.find("scenarios") == nullptr) return;
  for (Json& scenario : document.at("scenarios").array()) {
    if (scenario.at("verdict").string() == verdict) scenario.set("verdict", as);
  }
}

Merged merge_scenarios(std::span<const ShardReport> shards) {
  std::vector<result::Shard> places;
  for (const ShardReport& shard : shards) places.push_back(shard.deal->shard);
  result::require_all_shards(places);

  Merged merged{.judgement = merge_judgements(shards)};
  Json::Array results = gather(shards, "results");
  for (Json& item : results) {
    Result& result = merged.results.emplace_back(result_from(item));
    result::release_proof(result);
    // The keys that the verb added stay.
    item.set("verdict", verdict_name(result.verdict));
    item.at("scope").set("limits", json(result).at("scope").at("limits"));
  }
  const bool failed = merged.judgement->exit_code == 2;
  merged.document.set("verdict", failed ? "error" : verdict_name(result::worst(merged.results)))
      .set("results", std::move(results));
  const Json& first = shards[0].source->document;
  if (first.find("scenarios") != nullptr) {
    merged.document.set("scenarios", gather(shards, "scenarios"));
    reword_scenarios(merged.document, "passed", "proved");
  }
  if (first.find("as_expected") != nullptr) {
    merged.document.set("as_expected", merged.judgement->exit_code == 0);
  }
  return merged;
}

}  // namespace

Json shard_report(std::span<const Result> results, bool keep_going) {
  return std::move(json(results).set("keep_going", keep_going));
}

Json shard_report(Json document, const Deal& deal, const Judgement& judgement) {
  const auto withhold = [](Json& object) {
    const std::string& verdict = object.at("verdict").string();
    if (verdict != "proved" && verdict != "covered") return false;
    object.set("verdict", "bounded");
    return true;
  };
  withhold(document);
  reword_scenarios(document, "proved", "passed");
  for (Json& result : document.at("results").array()) {
    if (withhold(result))
      result.at("scope").at("limits").array().emplace_back(result::shard_limit().text);
  }
  return std::move(document.set("deal", json(deal)).set("judgement", json(judgement)));
}

Merged merge(std::span<const NamedReport> reports) {
  ensure(!reports.empty(), "there are reports to merge");
  std::vector<ShardReport> shards;
  for (const NamedReport& report : reports) {
    shards.push_back(read_report(report));
    require_same_work(shards.front(), shards.back());
  }
  // So that the order of the files changes nothing.
  std::ranges::stable_sort(shards, {}, [](const ShardReport& shard) {
    return shard.deal ? shard.deal->shard.index : shard.results[0].share->shard.index;
  });
  return shards[0].deal ? merge_scenarios(shards) : merge_searches(shards);
}

}  // namespace walcrash::report
