// The audit against the brute force, on random traces and models.
#include <algorithm>
#include <set>

#include "oracle/properties.h"
#include "support/catch.h"
#include "walcrash/audit/audit.h"
#include "walcrash/trace/tree.h"

namespace walcrash::test {
namespace {

using oracle::Case;
using oracle::Crash;

// Returns how many promises have nothing in flight.
std::size_t check_promises(const Case& given, const audit::Audit& found) {
  std::set<std::uint32_t> open;
  for (const audit::Promise& promise : found.open) {
    open.insert(promise.call.number);
    open.insert(promise.repeats.begin(), promise.repeats.end());
    const std::vector<Crash>& crashes = given.truth.moments.at(promise.call.number).crashes;
    for (const audit::InFlight& site : promise.in_flight) {
      const std::uint32_t call = site.calls.first.number;
      if (std::ranges::none_of(crashes,
                               [&](const Crash& c) { return c.lost_calls.contains(call); }))
        given.refute("call {} cannot be lost at call {}", call, promise.call.number);
    }
  }
  for (std::uint32_t number = 1; number < given.truth.moments.size(); ++number) {
    const oracle::Moment& moment = given.truth.moments[number];
    if (moment.promises == given.truth.moments[number - 1].promises || open.contains(number))
      continue;
    for (const Crash& crash : moment.crashes) {
      if (crash.state != moment.crashes.front().state)
        given.refute("the audit misses a loss at call {}", number);
    }
  }
  return found.promises - open.size();
}

// The renames that a crash can keep without all of the file's contents.
std::uint64_t harmful_renames(const Case& given) {
  std::uint64_t count = 0;
  trace::Tree tree(*given.trace);
  std::size_t number = 0;
  for (const trace::Event& event : given.trace->events) {
    tree.apply(event.action);
    const std::vector<Crash>& crashes = given.truth.moments.at(++number).crashes;
    const auto* rename = std::get_if<trace::Rename>(&event.action);
    if (rename == nullptr) continue;
    const trace::InodeId file = tree.lookup(rename->to).value();
    const auto& whole = given.truth.states.at(crashes.front().state).nodes;
    count += std::ranges::any_of(crashes, [&](const Crash& crash) {
      const auto& nodes = given.truth.states.at(crash.state).nodes;
      return !crash.lost_calls.contains(static_cast<std::uint32_t>(number)) &&
             nodes.contains(file) && whole.contains(file) &&
             nodes.at(file).bytes != whole.at(file).bytes;
    });
  }
  return count;
}

void check_audits(std::uint64_t cases) {
  std::uint64_t synced = 0;
  std::uint64_t open = 0;
  std::uint64_t early = 0;
  for (std::uint64_t seed = 0; seed < cases; ++seed) {
    INFO("seed " << seed);
    const std::string bytes = oracle::seeded_bytes(seed, oracle::kCaseBytes);
    const Case given = oracle::random_case(oracle::Choices(bytes), 6);
    const audit::Audit found = audit::audit(given.trace, given.model, {});
    synced += check_promises(given, found);
    open += found.open_promises;
    std::uint64_t named = 0;
    for (const audit::SiteCalls& renames : found.early_renames) named += renames.count;
    if (named < harmful_renames(given)) given.refute("the audit misses an early rename");
    early += named;
  }
  CHECK(std::min({synced, open, early}) > 0);
}

TEST_CASE("an audit lists only calls that can be lost, and misses no loss and no early rename") {
  check_audits(100);
}

TEST_CASE("the same, for many more traces", "[.full]") {
  check_audits(5000);
}

}  // namespace
}  // namespace walcrash::test
