// What the merge of one search's shards may and may not conclude.
#include "walcrash/result/merge.h"

#include "support/catch.h"

namespace walcrash::result {
namespace {

using test::Has;

// Three shards that each finished their share.
std::vector<Result> finished() {
  std::vector<Result> shards;
  for (unsigned index = 1; index <= 3; ++index) {
    shards.push_back({.model = "linux",
                      .checker_runs = 10,
                      .scope = {.covered = Rung::kAll, .limits = {shard_limit()}},
                      .share = Share{.shard = {index, 3}, .work = 7, .deals = {11, 12}}});
  }
  return shards;
}

void add_finding(Result& shard, const std::string& fingerprint, unsigned losses,
                 std::optional<std::string> accepted = {}) {
  shard.verdict = Verdict::kViolation;
  shard.violations.push_back(
      {.fingerprint = fingerprint, .stage = {0, losses}, .accepted = std::move(accepted)});
}

std::string fingerprints(const Result& result) {
  std::string all;
  for (const Finding& finding : result.violations) all += finding.fingerprint;
  return all;
}

}  // namespace

TEST_CASE("shards that cover everything are a proof") {
  const Result whole = merge(finished(), false);
  CHECK(whole.verdict == Verdict::kProved);
  CHECK(whole.checker_runs == 30);
  CHECK(whole.scope.limits.empty());
  CHECK_FALSE(whole.share);
}

TEST_CASE("shards that may leave a gap are no proof") {
  std::vector<Result> shards = finished();
  std::string reason;
  SECTION("one ran out of time") {
    shards[1].scope.limits.push_back({Limit::Kind::kSearch, "The time ran out."});
    reason = "Shard 2: The time ran out.";
  }
  SECTION("one assigned other classes") {
    shards[2].share->deals[0] = 13;
    reason = "did not assign the same classes";
    CHECK(merge(shards, false).scope.covered == Rung::kEdges);
  }
  const Result whole = merge(shards, false);
  CHECK(whole.verdict == Verdict::kBounded);
  CHECK_THAT(whole.scope.limits.at(0).text, Has(reason));

  add_finding(shards[0], "a", 1, "known");
  CHECK(verdict_past_accepted(merge(shards, false)) == Verdict::kBounded);
}

TEST_CASE("shards have covered the lowest rung that all of them finished") {
  std::vector<Result> shards = finished();
  for (Result& shard : shards) shard.scope.cover = shard.scope.covered = Rung::kEdges;
  CHECK(merge(shards, false).verdict == Verdict::kCovered);
  shards[1].scope.covered = Rung::kPlug;
  CHECK(merge(shards, false).verdict == Verdict::kBounded);
  CHECK(merge(shards, false).scope.covered == Rung::kPlug);
}

TEST_CASE("merged findings end where one run would have stopped") {
  std::vector<Result> shards = finished();
  add_finding(shards[0], "c", 3);
  add_finding(shards[1], "a", 1, "known");
  add_finding(shards[1], "b", 2);
  add_finding(shards[2], "b", 4);
  CHECK(merge(shards, false).verdict == Verdict::kViolation);
  CHECK(fingerprints(merge(shards, false)) == "ab");
  CHECK(fingerprints(merge(shards, true)) == "abc");
  CHECK(merge(shards, true).violations[1].stage.second == 2);
}

TEST_CASE("shards that do not belong together are refused") {
  const auto refusal = [](auto change) {
    std::vector<Result> shards = finished();
    change(shards);
    merge(shards, false);
  };
  std::vector<Result> fewer = finished();
  fewer.pop_back();
  const Result part = merge(fewer, false);
  CHECK(part.verdict == Verdict::kBounded);
  CHECK_THAT(part.scope.limits.at(0).text, Has("shard 3/3 is missing"));
  CHECK_THROWS_WITH(refusal([](auto& all) { all[2] = all[0]; }), Has("1/3 is given twice"));
  CHECK_THROWS_WITH(refusal([](auto& all) { all[2].share->shard.index = 4; }), Has("no shard 4/3"));
  CHECK_THROWS_WITH(refusal([](auto& all) { all[1].share->shard.count = 4; }), Has("same N"));
  CHECK_THROWS_WITH(refusal([](auto& all) { all[1].share->work = 8; }), Has("different work"));
  CHECK_THROWS_WITH(refusal([](auto& all) { all[1].share.reset(); }), Has("not a shard"));
}

}  // namespace walcrash::result
