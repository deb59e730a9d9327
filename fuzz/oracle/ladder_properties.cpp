// What the rungs promise, in the brute force's terms.
#include <algorithm>
#include <bit>

#include <boost/dynamic_bitset.hpp>

#include "oracle/checkers.h"
#include "walcrash/result/merge.h"

namespace walcrash::oracle {
namespace {

using result::Rung;
using result::Verdict;

// A set of crashes, counted through all moments.
using Crashes = boost::dynamic_bitset<>;

template <typename Test>
Crashes crashes_where(const Case& given, Test test) {
  Crashes found;
  for (const Moment& moment : given.truth.moments) {
    for (const Crash& crash : moment.crashes) found.push_back(test(moment, crash));
  }
  return found;
}

// The crashes that have each fact, with its name.
using Facts = std::map<Crashes, std::string>;

Facts facts_of(const Case& given) {
  Facts facts;
  const auto add = [&](const std::string& name, const Crashes& crashes) {
    facts.emplace(crashes, name);
    facts.emplace(~crashes, "not " + name);
  };
  for (unsigned i = 0; i < 64; ++i) {
    add(fmt::format("change {}", i), crashes_where(given, [&](const Moment&, const Crash& crash) {
          return (crash.kept >> i) % 2 == 1;
        }));
    add(fmt::format("promise {}", i), crashes_where(given, [&](const Moment& moment, const Crash&) {
          return moment.promises > i;
        }));
  }
  return facts;
}

// That a freed block shows a new owner's bytes is two facts: they came, and they have not gone.
Facts reuses_of(const Case& given) {
  std::set<std::size_t> numbers;
  for (const Moment& moment : given.truth.moments) {
    for (const Crash& crash : moment.crashes)
      numbers.insert(crash.reused.begin(), crash.reused.end());
  }
  Facts facts;
  for (const std::size_t number : numbers) {
    facts.emplace(crashes_where(given,
                                [&](const Moment&, const Crash& crash) {
                                  return std::ranges::count(crash.reused, number) > 0;
                                }),
                  fmt::format("reuse {}", number));
  }
  return facts;
}

// The checker that rejects just the states with some facts must have been shown one of them.
void require_edges(const Case& given, const Spectator& spectator) {
  const Crashes met =
      crashes_where(given, [&](const Moment&, const Crash& crash) { return spectator.met(crash); });
  if (met.all()) return;
  const Facts facts = facts_of(given);
  Facts pairs = reuses_of(given);
  for (auto a = facts.begin(); a != facts.end(); ++a) {
    for (auto b = a; b != facts.end(); ++b) {
      pairs.try_emplace(a->first & b->first, a->second + ", " + b->second);
    }
  }
  for (const auto& [with_two, names] : pairs) {
    const Crashes met_with_two = with_two & met;
    for (const auto& [with_third, name] : facts) {
      if (with_two.intersects(with_third) && !met_with_two.intersects(with_third)) {
        given.refute("edges meets no state with {}, {}", names, name);
      }
    }
  }
}

template <typename Test>
void require_met(const Case& given, const Spectator& spectator, std::string_view promise,
                 Test test) {
  for (const Moment& moment : given.truth.moments) {
    for (const Crash& crash : moment.crashes) {
      if (!test(moment, crash) || spectator.met(crash)) continue;
      given.refute("{} misses\n{}", promise, describe(given.truth.states.at(crash.state)));
    }
  }
}

void require_losses(const Case& given, const Spectator& spectator, unsigned most) {
  require_met(given, spectator, fmt::format("the search to {} losses", most),
              [&](const Moment& moment, const Crash& crash) {
                return moment.is_crash_point &&
                       std::popcount(crash.lost) + crash.reused.size() <= most;
              });
}

void require_rung(const Case& given, const Spectator& spectator, Rung rung) {
  if (rung >= Rung::kPlug) {
    require_met(given, spectator, "plug", [](const Moment& moment, const Crash& crash) {
      return moment.is_crash_point && crash.reused.empty() &&
             (crash.lost == 0 || crash.kept == moment.crashes.back().kept);
    });
  }
  if (rung >= Rung::kEdges) require_edges(given, spectator);
  if (rung == Rung::kAll) require_met(given, spectator, "all", [](auto&, auto&) { return true; });
}

void require_covered(const Case& given, const result::Result& result, Rung rung) {
  const Verdict verdict = rung == Rung::kAll ? Verdict::kProved : Verdict::kCovered;
  if (result.verdict == verdict && result.scope.covered == rung) return;
  given.refute("--cover {} says {}, and that it covered {}", rung_name(rung),
               verdict_name(result.verdict), rung_name(result.scope.covered));
}

result::Result watch(const Case& given, search::Checks checks, explore::Options options) {
  options.sector = given.sector;
  return explore::Prover(given.trace, std::move(checks)).prove(given.model, options);
}

}  // namespace

void check_rungs(const Case& given) {
  for (const Rung rung : {Rung::kPlug, Rung::kEdges, Rung::kAll}) {
    Spectator spectator(given, 5);
    const unsigned jobs = 1 + (given.seed % 2);
    require_covered(given, watch(given, spectator.checks(), {.cover = rung, .jobs = jobs}), rung);
    require_rung(given, spectator, rung);
  }
}

void check_bounded(const Case& given) {
  const auto require_promises = [&](const result::Result& result, const Spectator& spectator) {
    if ((result.verdict == Verdict::kProved) != (result.scope.covered == Rung::kAll) ||
        (result.verdict == Verdict::kBounded) == result.scope.limits.empty()) {
      given.refute("{} with the rung {} and {} limits", verdict_name(result.verdict),
                   rung_name(result.scope.covered), result.scope.limits.size());
    }
    require_rung(given, spectator, result.scope.covered);
    for (unsigned losses = 0; losses < 8 && !result.scope.limits.empty(); ++losses) {
      const std::string claim = fmt::format("all states with up to {} loss", losses);
      if (result.scope.limits.front().text.find(claim) == std::string::npos) continue;
      require_losses(given, spectator, losses);
    }
  };
  const unsigned bound = given.seed % 4;
  Spectator to_bound(given, 6);
  require_promises(watch(given, to_bound.checks(), {.bound = bound}), to_bound);
  require_losses(given, to_bound, bound);

  Spectator hurried(given, 6);
  const std::size_t runs = hash_mix(given.seed, 0) % (given.truth.states.size() + 1);
  require_promises(watch(given, hurried.checks(runs), {}), hurried);
}

void check_fine_tears(const Case& given) {
  if (given.sector != 512) return;
  Spectator spectator(given, 7);
  require_covered(given, explore::Prover(given.trace, spectator.checks()).prove(given.model, {}),
                  Rung::kAll);
  require_losses(given, spectator, 2);
}

void check_shards(const Case& given) {
  const unsigned count = 2 + (given.seed % 2);
  // Unpruned, there are classes enough to assign.
  const bool prune = given.seed / 2 % 2 == 0;
  const Victim victim(given, given.truth, 8);
  for (const Rung rung : {Rung::kPlug, Rung::kEdges, Rung::kAll}) {
    const auto in_shards = [&](const search::Checks& checks) {
      std::vector<result::Result> shards;
      for (unsigned index = 1; index <= count; ++index) {
        shards.push_back(
            watch(given, checks,
                  {.cover = rung, .prune = prune, .repair = false, .shard = {{index, count}}}));
        if (exit_code(shards.back().verdict) == 0) given.refute("one shard gives a verdict");
      }
      return result::merge(shards, false);
    };
    Spectator spectator(given, 8);
    require_covered(given, in_shards(spectator.checks()), rung);
    require_rung(given, spectator, rung);
    const Verdict whole = watch(given, victim.checks(), {.cover = rung, .repair = false}).verdict;
    if (in_shards(victim.checks()).verdict != whole) {
      given.refute("at {}, one run says {}, and shards do not", rung_name(rung),
                   verdict_name(whole));
    }
  }
}

}  // namespace walcrash::oracle
