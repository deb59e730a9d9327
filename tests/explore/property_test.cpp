// The simulator and the search against the brute force of fuzz/oracle, on seeded random cases.
#include "oracle/properties.h"
#include "support/catch.h"

namespace walcrash::oracle {
namespace {

#ifdef SANITIZED
constexpr std::uint64_t kSlowdown = 4;  // the plain build runs all the cases
#else
constexpr std::uint64_t kSlowdown = 1;
#endif

// Without `models`, each case has a random one.
void holds(void (*property)(const Case&), std::uint64_t cases,
           const std::vector<model::Model>& models = {}) {
  constexpr std::size_t kMostFree = 8;
  cases /= kSlowdown;
  std::size_t states = 0;
  std::size_t with_two_roots = 0;
  for (std::uint64_t seed = 0; seed < cases; ++seed) {
    const std::string bytes = seeded_bytes(seed, kCaseBytes);
    const auto model = models.empty() ? std::nullopt : std::optional(models[seed % models.size()]);
    const Case given = random_case(Choices(bytes), kMostFree, model);
    states += given.truth.states.size();
    with_two_roots += given.trace->roots.size() - 1;
    try {
      property(given);
    } catch (const Error& error) {
      FAIL("seed " << seed << ": " << error.what());
    }
  }
  CHECK(states > 10 * cases);
  CHECK(with_two_roots > 0);
}

}  // namespace

TEST_CASE("the simulator's states are the brute force's") {
  holds(check_states, 1000);
}

TEST_CASE("crashing at the crash points is crashing at every moment") {
  holds(check_crash_points, 300);
}

TEST_CASE("a view lists every difference from another state") {
  holds(check_differences, 300);
}

TEST_CASE("the search meets every outcome: pruned or not, on one thread or two") {
  holds(check_outcomes, 300);
}

TEST_CASE("the classes partition the states") {
  holds(check_partition, 500);
}

TEST_CASE("a violation is found exactly when a state fails, and its state is minimal") {
  holds(check_findings, 300);
}

TEST_CASE("an observer's verdict follows its definition") {
  holds(check_observer, 300);
}

TEST_CASE("remembered answers hold under another model and with syncs dropped") {
  holds(check_reuse, 300);
}

TEST_CASE("each rung keeps its promise, under random rules and hazards") {
  holds(check_rungs, 400);
}

TEST_CASE("each rung keeps its promise, under every built-in model") {
  holds(check_rungs, 440, model::load_all({"all"}));
}

TEST_CASE("a bounded search has covered what it says") {
  holds(check_bounded, 300);
}

TEST_CASE("the pass at 512 bytes tries every state with two losses") {
  holds(check_fine_tears, 300);
}

TEST_CASE("shards cover each rung together") {
  holds(check_shards, 100);
}

TEST_CASE("an accepted finding excuses no other way to fail") {
  holds(check_accepted, 200);
}

TEST_CASE("a repair does what is said of it") {
  holds(check_repairs, 400);
}

TEST_CASE("a second crash meets every outcome of the recovery") {
  holds(check_second_crash, 40);
}

}  // namespace walcrash::oracle
