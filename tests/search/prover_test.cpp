// What the search reports, on small programs with known answers.

#include "walcrash/explore/prover.h"

#include <array>
#include <atomic>

#include <fmt/format.h>

#include "search/programs.h"
#include "support/catch.h"

namespace walcrash::explore {
namespace {

using result::Verdict;
using test::Has;

sim::TracePtr replace_unsynced() {
  return record([](Fs& fs) { put(fs, "f", "old"); },
                [](Fs& fs) {
                  put(fs, "t", "new");
                  fs.rename("t", "f");
                  fs.mark("done");
                });
}

bool old_or_new(Fs& fs, Promises& promises) {
  const std::string text = get(fs, "f");
  return text == "new" || (text == "old" && promises.marks().empty());
}

}  // namespace

TEST_CASE("each cause is one finding, with a repair that holds and a state that can be rebuilt") {
  const sim::TracePtr trace = replace_unsynced();
  REQUIRE(prove(trace, old_or_new).violations.size() == 1);
  const result::Result result = prove(trace, old_or_new, {.keep_going = true});
  REQUIRE(result.violations.size() == 3);
  const result::Finding& name = result.violations[0];
  const result::Finding& data = result.violations[1];
  // One loses the write before the promise, and one after it.
  CHECK(result.violations[2].cause == data.cause);
  CHECK(result.violations[2].last_promise.has_value() != data.last_promise.has_value());
  CHECK(data.cause == "file-sync: write f");
  CHECK(name.cause == "directory-sync: rename f");
  CHECK_THAT(data.repair.value_or(result::Repair{}).text, Has("fsync t after call 2"));
  CHECK_THAT(data.repair.value_or(result::Repair{}).outcome, Has("every crash state passes"));

  const auto state = sim::named_state(trace, model::load("linux"), name.state);
  std::array<char, 3> bytes{};
  state->read(state->lookup(trace::Roots::kFirst, "f").value_or(trace::Roots::kFirst), 0, bytes);
  CHECK(std::string(bytes.data(), bytes.size()) == "old");
  CHECK_THROWS_WITH(sim::named_state(trace, model::load("linux"), "4096:1.9:0"),
                    Has("no crash state"));
}

TEST_CASE("an accepted finding hides no other") {
  const sim::TracePtr trace = replace_unsynced();
  const result::Result first = prove(trace, old_or_new, {.keep_going = true});
  Options options{.accepted = {{first.violations.at(0).fingerprint, "known"}}};
  CHECK(verdict_past_accepted(prove(trace, old_or_new, options)) == Verdict::kViolation);
  options.accepted.emplace(first.violations.at(1).fingerprint, "known too");
  CHECK(verdict_past_accepted(prove(trace, old_or_new, options)) == Verdict::kViolation);
  options.accepted.emplace(first.violations.at(2).fingerprint, "and this");
  options.cover = result::Rung::kEdges;
  CHECK(verdict_past_accepted(prove(trace, old_or_new, options)) == Verdict::kCovered);
  options.cover = result::Rung::kAll;
  CHECK(verdict_past_accepted(prove(trace, old_or_new, options)) == Verdict::kProved);
}

TEST_CASE("keep-going finds a fault besides the first, whatever their numbers of losses") {
  const sim::TracePtr trace = record([](Fs& fs) { fs.mkdir("d"); },
                                     [](Fs& fs) {
                                       for (const char* path : {"a", "d/b", "d/c"})
                                         put(fs, path, "");
                                       fs.mark("done");
                                     });
  const Test good = [](Fs& fs, Promises& promises) {
    return promises.marks().empty() ||
           (fs.access("a") == 0 && (fs.access("d/b") == 0 || fs.access("d/c") == 0));
  };
  CHECK(prove(trace, good).violations.size() == 1);
  const result::Result all = prove(trace, good, {.keep_going = true});
  REQUIRE(all.violations.size() == 2);
  CHECK(all.violations[0].lost.size() == 2);
  CHECK(all.violations[1].lost.size() == 1);
}

TEST_CASE("a fault that needs nearly everything lost is found at the rung edges") {
  const result::Result result =
      prove(renames(40), [](Fs& fs, Promises&) { return renamed(fs) != 1; });
  REQUIRE(result.verdict == Verdict::kViolation);
  CHECK(result.violations.at(0).lost.size() == 39);
  CHECK(result.checker_runs < 10);
}

TEST_CASE("a search that stops early is bounded, and says how far it got") {
  const Test good = [](Fs& fs, Promises&) { return renamed(fs) >= 0; };
  const result::Result bounded = prove(renames(10), good, {.bound = 2});
  CHECK(bounded.verdict == Verdict::kBounded);
  CHECK_THAT(bounded.scope.limits.at(0).text, Has("all states with up to 2 losses"));
  CHECK(bounded.scope.covered == result::Rung::kEdges);
  CHECK(prove(renames(10), good, {.deadline = Deadline::after(0)}).verdict == Verdict::kBounded);
  CHECK(prove(renames(10), good, {.bound = 10}).verdict == Verdict::kProved);
}

TEST_CASE("tears that cannot differ cost no run") {
  const std::string zeros(std::size_t{64} * 4096, '\0');
  const sim::TracePtr trace =
      record([&](Fs& fs) { put(fs, "f", zeros); }, [&](Fs& fs) { put(fs, "f", zeros); });
  const result::Result result =
      prove(trace, [&](Fs& fs, Promises&) { return get(fs, "f", zeros.size()) == zeros; });
  CHECK(result.verdict == Verdict::kProved);
  CHECK(result.classes == 2 * result.crash_points);
}

TEST_CASE("tears at 512 bytes are tried by default, but not with an explicit sector") {
  const std::string before(1024, 'a');
  const std::string after(1024, 'b');
  const sim::TracePtr trace =
      record([&](Fs& fs) { put(fs, "f", before); }, [&](Fs& fs) { put(fs, "f", after); });
  const Test whole = [&](Fs& fs, Promises&) {
    const std::string text = get(fs, "f", 1024);
    return text == before || text == after;
  };
  CHECK(prove(trace, whole, {.sector = 4096}).verdict == Verdict::kProved);
  const result::Result torn = prove(trace, whole);
  REQUIRE(torn.violations.size() == 1);
  CHECK_FALSE(torn.violations[0].repair);
}

TEST_CASE("the sizes inside a huge hole are not all listed, so reading one is bounded") {
  const sim::TracePtr trace = record([](Fs& fs) { put(fs, "f", "old"); },
                                     [](Fs& fs) {
                                       put(fs, "f", "x", std::uint64_t{100} << 30U);
                                       sync(fs, "f");
                                     });
  CHECK(prove(trace, [](Fs& fs, Promises&) { return get(fs, "f", 3) == "old"; }).verdict ==
        Verdict::kProved);
  CHECK(prove(trace, [](Fs& fs, Promises&) { return fs.size("f") >= 3; }).verdict ==
        Verdict::kBounded);
}

TEST_CASE("a block that is rewritten a thousand times reads back whole") {
  std::string expected;
  const sim::TracePtr trace = record([](Fs& fs) { put(fs, "f", ""); },
                                     [&](Fs& fs) {
                                       for (int i = 0; i < 1000; ++i) {
                                         const std::string piece = fmt::format("{:03} ", i);
                                         put(fs, "f", piece, expected.size());
                                         expected += piece;
                                       }
                                       sync(fs, "f");
                                     });
  const Test whole = [&](Fs& fs, Promises& promises) {
    return !promises.exited() || get(fs, "f", 4096) == expected;
  };
  CHECK(prove(trace, whole).verdict == Verdict::kProved);
}

TEST_CASE("a broken checker is an error, not a verdict") {
  CHECK_THROWS_WITH(prove(renames(2), [](Fs&, Promises&) { return false; }),
                    Has("rejects the starting directory"));
  std::atomic<int> runs = 0;
  CHECK_THROWS_WITH(prove(renames(2), [&](Fs&, Promises&) { return ++runs % 2 == 1; }),
                    Has("not repeatable"));
}

TEST_CASE("a read that goes unnoted is caught by a spot check") {
  struct Peeker : search::Checker {
    search::Answer run(std::size_t /*check*/, sim::View& state, Deadline /*deadline*/) override {
      return {.ok = !state.exited() ||
                    state.unnoted().lookup(trace::Roots::kFirst, "new0").has_value()};
    }
    trace::Trace record(std::size_t /*check*/, sim::View& /*state*/,
                        Deadline /*deadline*/) override {
      return {};
    }
  };
  Prover prover(renames(2),
                {.names = {"peek"}, .make_checker = [] { return std::make_unique<Peeker>(); }});
  CHECK_THROWS_WITH(prover.prove(model::load("linux"), {}), Has("escaped"));
}

TEST_CASE("a second crash reads through to what the first crash left") {
  // The first recovery never looks at `copy`. Only one that finds the lock of an interrupted
  // recovery does, and only if the first crash lost that file is anything wrong.
  const sim::TracePtr trace = record([](Fs& fs) { put(fs, "version", "1"); },
                                     [](Fs& fs) {
                                       put(fs, "copy", "");
                                       fs.mark("copied");
                                     });
  const Test recover = [](Fs& fs, Promises& promises) {
    if (get(fs, "version") != "1") return false;
    if (fs.access("lock") == 0) return promises.marks().empty() || fs.access("copy") == 0;
    put(fs, "lock", "");
    fs.unlink("lock");
    return true;
  };
  CHECK(prove(trace, recover).verdict == Verdict::kProved);
  const result::Result twice = prove(trace, recover, {.crashes = 2});
  REQUIRE(twice.verdict == Verdict::kViolation);
  CHECK(twice.violations.at(0).lost.at(0).call.path == "copy");
  CHECK(twice.violations.at(0).lost.at(1).call.kind == "unlink");
}

}  // namespace walcrash::explore
