// Random workloads against random checkers.
#include <cstdlib>
#include <random>
#include <set>

#include "fixture.h"
#include "support/catch.h"
#include "walcrash/base/error.h"
#include "walcrash/explore/prover.h"

namespace walcrash::test {
namespace {

constexpr const char* kSetup =
    "yes a | head -c 9000 > a; truncate -s 6000 b; echo b >> b; mkdir d; ln a d/a; echo b > d/b; "
    "mkdir d/e; ln -s a l";

// WALCRASH_TEST_SEEDS asks for a longer search.
unsigned seeds(unsigned usual) {
  const char* asked = std::getenv("WALCRASH_TEST_SEEDS");
  return asked != nullptr ? std::stoul(asked) : usual;
}

Recorded random_workload(unsigned seed, int calls) {
  return {kSetup, fmt::format("probe workload {} {} > /dev/null", seed, calls)};
}

// Until `visit` returns false, and then the result is false too.
bool visit_states(const Recorded& run, std::size_t events,
                  const std::function<bool(sim::View&)>& visit) {
  return sim::for_each_state(run.trace(), model::load("linux"), 4096, events, visit);
}

// Shows one worker a series of states, each after a checker has wrecked the last.
void patch_after_vandalism(unsigned seed) {
  constexpr std::size_t kStates = 12;
  const Recorded run = random_workload(seed, 40);
  check::Commands commands = checking("probe dump .");
  for (std::size_t i = 0; i < kStates; ++i) {
    commands.checks.push_back(fmt::format("probe vandal {} 25", (seed * kStates) + i));
  }
  commands.trusted = true;
  commands.checks.emplace_back("chmod -R u+rwx .; rm -r ./*");
  const search::Checks checks = run.checks(commands);
  const auto veteran = checks.make_checker();
  std::mt19937 random(seed);
  for (std::size_t i = 0; i < kStates; ++i) {
    auto skipped = random() % 200;
    const auto compare = [&](sim::View& state) {
      state.touch_everything();
      if (skipped-- > 0) return true;
      const std::string patched = veteran->run(0, state, {}).output;
      const std::string fresh = checks.make_checker()->run(0, state, {}).output;
      if (patched != fresh)
        fail("seed {}, state {}: patched\n{}\nfresh\n{}", seed, i, patched, fresh);
      const auto vandalize = i % 2 == 0 ? &search::Checker::run : &search::Checker::run_roughly;
      std::invoke(vandalize, veteran, 1 + (random() % (kStates + 1)), state, Deadline());
      return false;
    };
    const std::size_t events = random() % (run.trace()->events.size() + 1);
    while (visit_states(run, events, compare)) {
    }
  }
}

// The states that a checker's reads tell apart must show all that any state shows.
void reads_explain_outputs(unsigned seed) {
  constexpr int kMostStates = 48;
  const Recorded run = random_workload(seed, 7);
  const auto checker =
      run.checks(observing(fmt::format("probe reader {} 12", seed))).make_checker();
  const auto outputs = [&](bool of_every_state) {
    std::set<std::string> seen;
    int states = 0;
    visit_states(run, run.trace()->events.size(), [&](sim::View& state) {
      if (of_every_state) state.touch_everything();
      seen.insert(checker->run(0, state, {}).observation);
      return !of_every_state || ++states < kMostStates;
    });
    return seen;
  };
  const std::set<std::string> pruned = outputs(false);
  for (const std::string& output : outputs(true)) {
    if (!pruned.contains(output)) fail("seed {}: no class shows\n{}", seed, output);
  }
}

// Skipping the stops for reads in the last states of `edges` must change no finding.
void rough_runs_find_the_same(unsigned seed) {
  const Recorded run = random_workload(seed, 10);
  check::Commands commands = observing("probe dump .");
  const auto findings = [&](bool trusted) {
    commands.trusted = trusted;
    search::Checks checks = run.checks(commands);
    checks.must_be_able_to_fail = false;
    const result::Result result =
        explore::Prover(run.trace(), checks)
            .prove(model::load("linux"),
                   {.cover = result::Rung::kEdges, .keep_going = true, .repair = false});
    std::set<std::string> fingerprints;
    for (const result::Finding& one : result.violations) fingerprints.insert(one.fingerprint);
    return std::pair(result.classes, fingerprints);
  };
  if (findings(true) != findings(false)) fail("seed {}: rough runs give another result", seed);
}

void for_seeds(unsigned count, void (*property)(unsigned)) {
  for (unsigned seed = 0; seed < count; ++seed) CHECK_NOTHROW(property(seed));
  CHECK(as_ordinary_user([&] {
          for (unsigned seed = count; seed < 2 * count; ++seed) property(seed);
        }) == "");
}

TEST_CASE("a patched directory equals a fresh one, whatever the last checker did", "[slow]") {
  for_seeds(seeds(4), patch_after_vandalism);
}

TEST_CASE("a random checker's output depends on nothing but its noted reads", "[slow]") {
  for_seeds(seeds(20), reads_explain_outputs);
}

TEST_CASE("a search with rough runs has the findings of one without", "[slow]") {
  for_seeds(seeds(3), rough_runs_find_the_same);
}

}  // namespace
}  // namespace walcrash::test
