// What the rungs cost, and what happens past them.
#include <fmt/format.h>

#include "search/programs.h"
#include "support/catch.h"
#include "walcrash/result/merge.h"

namespace walcrash::explore {
namespace {

using result::Rung;

// Each commit overwrites a slot of its own, and every tenth also leaves a page of `data` in flight.
sim::TracePtr commits(int count, bool synced) {
  return record(
      [&](Fs& fs) {
        put(fs, "log", std::string(count, '.'));
        put(fs, "data", std::string(std::size_t{4096} * count / 10, '.'));
      },
      [&](Fs& fs) {
        for (int i = 0; i < count; ++i) {
          put(fs, "log", "c", i);
          if (synced) sync(fs, "log");
          if (i % 10 == 0) put(fs, "data", "page", std::uint64_t{4096} * i / 10);
          fs.mark("committed");
        }
      });
}

bool has_commits(Fs& fs, Promises& promises) {
  get(fs, "data", 1U << 18U);
  return get(fs, "log", 1000).starts_with(std::string(promises.marks().size(), 'c'));
}

}  // namespace

TEST_CASE("the lower rungs cost in step with the trace, and are never called a proof") {
  for (const Rung rung : {Rung::kPlug, Rung::kEdges}) {
    const result::Result few = prove(commits(40, true), has_commits, {.cover = rung});
    const result::Result many = prove(commits(400, true), has_commits, {.cover = rung});
    CHECK(many.verdict == result::Verdict::kCovered);
    CHECK(many.scope.covered == rung);
    CHECK(many.checker_runs <= 11 * few.checker_runs);
  }
}

TEST_CASE("a log that is never synced fails in the first state, and is shrunk by halves") {
  std::size_t runs = 0;
  const auto counting = [&](Fs& fs, Promises& promises) {
    ++runs;
    return has_commits(fs, promises);
  };
  const result::Result result = prove(commits(400, false), counting, {.repair = false});
  REQUIRE(result.violations.size() == 1);
  CHECK(result.checker_runs == 3);  // the start, twice, comes first
  CHECK(runs < 20);
  CHECK(result.violations[0].lost_calls.size() == 1);
}

TEST_CASE("an effect that no check reads costs no run") {
  const sim::TracePtr trace =
      record([](Fs& fs) { put(fs, "f", "old"); },
             [](Fs& fs) { put(fs, "unread", std::string(1U << 20U, 'x')); });
  const Test good = [](Fs& fs, Promises&) { return get(fs, "f") == "old"; };
  CHECK(prove(trace, good, {.cover = Rung::kEdges}).classes <= 2);
}

TEST_CASE("a proof that cannot fit is announced, and random states find what takes many facts") {
  std::vector<std::string> announced;
  Options options{.repair = false};
  options.announce = [&](std::string_view sentence) { announced.emplace_back(sentence); };
  const Test uneven = [](Fs& fs, Promises&) { return renamed(fs) < 40 || renamed(fs) > 60; };
  const result::Result result = prove(renames(100), uneven, options);
  REQUIRE(announced.size() == 1);
  CHECK_THAT(announced[0], test::Has("A proof will not fit") && test::Has("--cover edges"));
  REQUIRE(result.violations.size() == 1);
  CHECK(result.violations[0].lost.size() == 40);

  options.cover = Rung::kEdges;
  CHECK(prove(renames(100), uneven, options).verdict == result::Verdict::kCovered);
}

TEST_CASE("a proof that fits is not announced as too large") {
  Options options{.sector = 4096};
  options.announce = [](std::string_view sentence) { FAIL(sentence); };
  const result::Result result =
      prove(renames(9), [](Fs& fs, Promises&) { return renamed(fs) >= 0; }, options);
  CHECK(result.verdict == result::Verdict::kProved);
  CHECK(result.checker_runs <= 512 + 8);  // each class once, and the tests of the checker
}

TEST_CASE("the progress names each rung in turn, with a share that grows to the whole") {
  std::map<Rung, std::vector<double>> shares;
  Options options{.cover = Rung::kEdges};
  options.progress = [&](const Progress& progress) {
    CHECK(progress.seconds_left.has_value() == (progress.share_done > 0));
    shares[progress.rung].push_back(progress.share_done);
  };
  prove(renames(5), [](Fs& fs, Promises&) { return renamed(fs) >= 0; }, options);
  REQUIRE(shares.size() == 2);
  for (const auto& [rung, seen] : shares) {
    CHECK(std::ranges::is_sorted(seen));
    CHECK(seen.back() == 1);
  }
}

TEST_CASE("shards split each rung evenly, by crash points or within one") {
  const Test listing = [](Fs& fs, Promises&) { return renamed(fs) >= 0; };
  const auto [trace, good, rung] = GENERATE_COPY(table<sim::TracePtr, Test, Rung>({
      {commits(200, true), has_commits, Rung::kPlug},
      {commits(200, true), has_commits, Rung::kEdges},
      {renames(200), listing, Rung::kEdges},
  }));
  const std::uint64_t whole = prove(trace, good, {.cover = rung}).checker_runs;
  std::vector<result::Result> shards;
  for (unsigned index = 1; index <= 4; ++index) {
    shards.push_back(prove(trace, good, {.cover = rung, .shard = {{index, 4}}}));
    CHECK(shards.back().checker_runs < whole * 4 / 10);
  }
  CHECK(result::merge(shards, false).verdict == result::Verdict::kCovered);
}

}  // namespace walcrash::explore
