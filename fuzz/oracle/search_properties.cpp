#include <algorithm>
#include <mutex>

#include "oracle/checkers.h"

namespace walcrash::oracle {
namespace {

using result::Verdict;
using search::Answer;

void check_finding(const Case& given, const Victim& victim, const result::Finding& finding) {
  const State state = read_state(*sim::named_state(given.trace, given.model, finding.state));
  const std::vector<Crash>& crashes = given.truth.moments.at(finding.calls_before).crashes;
  const std::set<std::uint32_t> lost(finding.lost_calls.begin(), finding.lost_calls.end());
  if (!victim.fails(state)) given.refute("the finding's state passes:\n{}", describe(state));
  const std::uint64_t key = fingerprint(state);
  const auto same = [&](const Crash& crash) {
    return crash.state == key && crash.lost_calls == lost;
  };
  if (std::ranges::none_of(crashes, same)) {
    given.refute("no crash after {} calls loses the finding's calls and gives its state\n{}",
                 finding.calls_before, describe(state));
  }
  // Minimal: no crash fails that keeps all that this one does, and one of its lost calls too.
  const auto minimal = [&](const Crash& found) {
    return same(found) && std::ranges::none_of(crashes, [&](const Crash& crash) {
             return (found.kept & ~crash.kept) == 0 && crash.lost_calls != lost &&
                    victim.fails(given.truth.states.at(crash.state));
           });
  };
  if (std::ranges::none_of(crashes, minimal)) {
    given.refute("after {} calls, fewer than the finding's {} lost calls suffice; its state is\n{}",
                 finding.calls_before, lost.size(), describe(state));
  }
}

// Whether an observer fails somewhere, by the definition.
bool observer_fails(const Case& given, const Outcomes& outcomes, bool allow_rollback) {
  const std::vector<Moment>& moments = given.truth.moments;
  std::vector<std::size_t> promises{0};  // by the number of events before them
  for (std::size_t i = 0; i < given.trace->events.size(); ++i) {
    const trace::Action& action = given.trace->events.at(i).action;
    if (std::holds_alternative<trace::Mark>(action) ||
        std::holds_alternative<trace::Exit>(action)) {
      promises.push_back(i + 1);
    }
  }
  const std::size_t made = promises.size();
  promises.push_back(moments.size() - 1);
  for (std::size_t events = 0, last = 0; events < moments.size(); ++events) {
    if (last + 1 < made && promises[last + 1] == events) ++last;
    std::set<std::uint64_t> accepted;
    for (std::size_t i = allow_rollback ? 0 : last; i <= last + 1; ++i) {
      accepted.insert(outcomes.at(moments[promises[i]].crashes.front().state));
    }
    for (const Crash& crash : moments[events].crashes) {
      if (!accepted.contains(outcomes.at(crash.state))) return true;
    }
  }
  return false;
}

}  // namespace

void check_outcomes(const Case& given) {
  const std::vector readers{reader_of(given, 0), reader_of(given, 1)};
  std::map<std::uint64_t, const State*> expected;
  for (const Reader& reader : readers) {
    for (const auto& [key, state] : given.truth.states) {
      expected[reader.read(*given.trace, state)] = &state;
    }
  }
  for (const auto& [prune, jobs] : {std::pair{true, 1U}, {false, 1U}, {true, 2U}}) {
    const std::string search = fmt::format("the search (prune={}, jobs={})", prune, jobs);
    std::mutex mutex;
    std::set<std::uint64_t> met;
    const auto judge = [&](std::size_t check, sim::View& view) {
      const std::uint64_t outcome = readers.at(check).read(view);
      if (!expected.contains(outcome)) {
        given.refute("{} invents an outcome on\n{}", search, describe(read_state(view.unnoted())));
      }
      const std::lock_guard lock(mutex);
      met.insert(outcome);
      return Answer{};
    };
    explore::Prover prover(given.trace, checks_of(judge, {"first", "second"}));
    require_verdict(
        given, prover.prove(given.model, {.sector = given.sector, .prune = prune, .jobs = jobs}),
        false, search);
    for (const auto& [outcome, state] : expected) {
      if (!met.contains(outcome))
        given.refute("{} misses the outcome of\n{}", search, describe(*state));
    }
  }
}

void check_findings(const Case& given) {
  const Victim victim(given, given.truth, 2);
  const bool fails = victim.fails(given.truth);
  const auto prove = [&](explore::Options options, std::string_view search) {
    options.sector = given.sector;
    result::Result result =
        explore::Prover(given.trace, victim.checks()).prove(given.model, options);
    if (!options.bound || result.verdict != Verdict::kBounded) {
      require_verdict(given, result, fails, search);
    }
    return result;
  };
  for (const result::Finding& finding : prove({}, "the search").violations) {
    check_finding(given, victim, finding);
  }
  prove({.prune = false, .repair = false}, "the unpruned search");
  prove({.repair = false, .jobs = 2}, "the search on two threads");
  prove({.keep_going = true}, "the search that keeps going");
  prove({.bound = given.seed % 3, .repair = false}, "the bounded search");
}

void check_observer(const Case& given) {
  Reader reader = reader_of(given, 3);
  reader.reads_promises = false;
  // Few observations, so that unequal states often look alike and proofs are not rare.
  const std::uint64_t distinct = 2 + (given.seed % 3);
  Outcomes outcomes = outcomes_of(*given.trace, given.truth, reader);
  for (auto& item : outcomes) item.second %= distinct;
  search::Checks checks = checks_of([&](std::size_t /*check*/, sim::View& view) {
    return Answer{.observation = std::to_string(reader.read(view) % distinct)};
  });
  checks.observe = true;
  const bool is_disturbed = std::ranges::any_of(given.trace->events, [](const trace::Event& event) {
    return std::holds_alternative<trace::Injected>(event.action);
  });
  for (const bool allow_rollback : {false, true}) {
    checks.allow_rollback = allow_rollback;
    explore::Prover prover(given.trace, checks);
    const result::Result result = prover.prove(given.model, {.sector = given.sector});
    const bool fails = observer_fails(given, outcomes, allow_rollback);
    // After a fault, what the run alone vouches for is no proof.
    if (is_disturbed && !fails && result.verdict == Verdict::kBounded) continue;
    require_verdict(given, result, fails,
                    allow_rollback ? "the observer that allows rollback" : "the observer");
  }
}

void check_reuse(const Case& given) {
  constexpr std::size_t kMostFree = 10;
  const std::size_t events = given.trace->events.size();
  trace::Trace without = *given.trace;
  explore::Options options{.sector = given.sector, .repair = false};
  for (std::size_t i = 0; i < events; ++i) {
    trace::Action& action = without.events.at(i).action;
    if (!std::holds_alternative<trace::Sync>(action) || hash_mix(given.seed, i) % 2 == 0) continue;
    action = trace::Injected{};
    options.dropped_syncs.push_back(id_at<trace::EventId>(i));
  }
  static const model::Model kOther = model::load("linux");
  const Enumeration weaker = brute_force(without, kOther, given.sector, kMostFree);
  if (weaker.moments.size() != events + 1) return;
  const Victim victim(given, weaker, 4);
  explore::Prover prover(given.trace, victim.checks());
  const auto prove_given = [&] {
    require_verdict(given, prover.prove(given.model, {.sector = given.sector}),
                    victim.fails(given.truth), "a prover that is used again");
  };
  prove_given();
  require_verdict(given, prover.prove(kOther, options), victim.fails(weaker),
                  "the search under linux with syncs dropped");
  prove_given();
}

}  // namespace walcrash::oracle
