// Verdicts on the strategies, beyond those of the matrix.
#include "walcrash/wal/verify/verify.h"

#include <map>

#include "support/catch.h"
#include "walcrash/base/error.h"
#include "walcrash/report/text.h"

namespace walcrash::wal {
namespace {

using result::Verdict;
using test::Has;
using trace::Fault;

Request request_for(std::string_view strategy) {
  return {.strategy = parse_strategy(strategy), .search = {.repair = false}};
}

Verified verified(const Request& request, const std::string& model = "linux") {
  return verify(request, model::load_all({model})).front();
}

void require_proved(const Request& request, const std::string& model = "linux") {
  for (const Verified& one : verify(request, model::load_all({model}))) {
    INFO(report::text(one.result, {}));
    REQUIRE(one.result.verdict == Verdict::kProved);
  }
}

// The checker that failed, and what it said.
std::string complaint(const Request& request) {
  const result::Result result = verified(request).result;
  if (result.violations.empty()) return "no violation";
  const result::Finding& finding = result.violations.front();
  return finding.check.substr(0, finding.check.find(':')) + ": " + finding.output;
}

}  // namespace

TEST_CASE("each planted bug is caught, by the checker whose promise it breaks") {
  const std::map<Bug, std::string> expected{
      {Bug::kNoCrc, "never written"},
      {Bug::kNoPagePosition, "segments: an old record"},
      {Bug::kNoLinkBack, "segments: an old record"},
      {Bug::kNoSyncAtSegmentEnd, "segments: the acknowledged commit 13 is lost"},
      {Bug::kNoCreationDirectorySync, "segments: the acknowledged commit 1 is lost"},
      {Bug::kNoRecycleDirectorySync, "segments: the acknowledged commit 13 is lost"},
      {Bug::kRecycleByLink, "renames: "},
      {Bug::kRecycleBeforeControl, "renames: recovery needs"},
      {Bug::kNoControlSync, "renames: recovery needs"},
      {Bug::kNoDataSync, "segments: the acknowledged rollback-prepared 8 is lost"},
      {Bug::kNoStateFileSync, "is damaged"},
      {Bug::kNoStateDirectorySync, "two-phase: prepare 4 is back after rollback-prepared 8"},
      {Bug::kPrepareTwice, "two-phase: prepare 9 is there 2 times"},
      {Bug::kLateRedo, "is lost"},
      {Bug::kNoWaitForSteps, "two-phase: "},
      {Bug::kIgnoreShortWrite, "segments: the preallocated segment"},
      {Bug::kRetryFailedSync, "is lost"},
      {Bug::kNoDataSyncInRecovery, "is lost"},
  };
  for (const Bug bug : all_bugs()) {
    CAPTURE(bug_name(bug));
    Request request = request_for("");
    request.strategy.bug = bug;
    if (bug == Bug::kIgnoreShortWrite || bug == Bug::kRetryFailedSync) {
      request.strategy.concurrent = false;
      request.sweeps = {Sweep::kEachFault};
    }
    if (bug == Bug::kNoDataSyncInRecovery) request.search.crashes = 2;
    CHECK_THAT(complaint(request), Has(expected.at(bug)));
  }
}

TEST_CASE("some bugs need an interleaving, a fault or a second crash") {
  for (const char* bug : {"late-redo", "no-wait-for-steps", "ignore-short-write",
                          "retry-failed-sync", "no-data-sync-in-recovery"}) {
    require_proved(request_for(fmt::format("concurrent=off bug={}", bug)));
  }
}

TEST_CASE("the race without a fence takes one preemption, or a delayed sync") {
  Request request = request_for("fence=none recycle=batched");
  request.preemptions = 0;
  require_proved(request);
  request.sweeps = {Sweep::kRaces};
  CHECK_THAT(complaint(request), Has("the acknowledged commit 13 is lost"));
  request.sweeps.clear();
  request.preemptions = 1;
  CHECK_THAT(complaint(request), Has("the acknowledged commit 13 is lost"));
}

TEST_CASE("the sums of a search do not depend on the number of cores") {
  Request request = request_for("bug=no-wait-for-steps");
  const result::Result one = verified(request).result;
  request.search.jobs = 3;
  const result::Result three = verified(request).result;
  CHECK(one.crash_points == three.crash_points);
  CHECK(one.violations.at(0).hints == three.violations.at(0).hints);
}

TEST_CASE("a search that runs out of time is bounded") {
  Request request = request_for("");
  request.search.deadline = Deadline::after(0);
  CHECK(verified(request).result.verdict == Verdict::kBounded);
}

TEST_CASE("the zero-fill survives a short write at every call, with a remainder too") {
  const auto [strategy, calls] = GENERATE(table<std::string, int>({
      {"init=pwritev segment_size=8193", 1},
      {"init=pwritev segment_size=532481", 3},
      {"init=write segment_size=24577", 3},  // the fourth is of one byte
  }));
  Request request = request_for(strategy + " concurrent=off");
  request.workload = parse_workload("commit:100@segment-50");
  for (int nth = 1; nth <= calls; ++nth) {
    for (const int bytes : {1, 4097, 8191}) {
      CAPTURE(strategy, nth, bytes);
      request.faults = {{trace::parse_fault(Fault::Kind::kShort,
                                            fmt::format("write:new.tmp:{}:{}", bytes, nth))}};
      require_proved(request);
    }
  }
  request.faults.faults.front().nth = 0;  // all of them in one run
  require_proved(request);
}

TEST_CASE("a full disk stops a preallocating log outside its commits, and loses nothing") {
  for (const std::string init : {"pwritev", "write", "fallocate", "sparse", "append"}) {
    CAPTURE(init);
    Request request = request_for("concurrent=off init=" + init);
    request.sweeps = {Sweep::kFullDisk};
    const Verified outcome = verified(request);
    CHECK(outcome.result.verdict == Verdict::kProved);
    std::set<std::string> stops{"while writing a state file"};
    if (init != "append") stops.insert("while creating a segment");
    if (init == "sparse" || init == "append") stops.insert("inside a commit");
    CHECK(outcome.stops == stops);
  }
}

TEST_CASE("odd sizes and counts are proved under every model", "[slow]") {
  const std::string strategy = GENERATE(
      "segment_size=8192 segments=1", "segment_size=8193 init=write", "segments=2 recycle=lean",
      "blocks=3 segment_size=40000 sync=open_datasync", "blocks=64 recycle=batched",
      "segment_size=16777216 concurrent=off", "segments=64 recycle=batched concurrent=off",
      "recycle=off twophase=at-prepare init=append sync=fsync");
  Request request = request_for(strategy);
  request.preemptions = 1;
  require_proved(request, "all");
}

TEST_CASE("recovery survives a second crash and a kill under every model", "[slow]") {
  const std::string strategy =
      GENERATE("recycle=lean", "twophase=at-prepare recycle=off init=append sync=fsync blocks=16");
  Request request = request_for(strategy + " concurrent=off");
  request.search.crashes = 2;
  require_proved(request, "all");
  request.search.crashes = 1;
  request.sweeps = {Sweep::kKills};
  require_proved(request, "all");
}

TEST_CASE("batched recycling of 1000 segments is proved", "[slow]") {
  require_proved(request_for("recycle=batched segments=1000 concurrent=off"));
}

}  // namespace walcrash::wal
