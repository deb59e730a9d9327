#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/cli/postgres_options.h"
#include "walcrash/cli/shard.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/postgres/build.h"
#include "walcrash/postgres/scenarios.h"
#include "walcrash/report/journal.h"
#include "walcrash/scenario/trace_files.h"

namespace walcrash::cli {
namespace {

report::Report check_scenarios(const postgres::Request& request, const std::string& bin,
                               const ScenarioShard& shard, Outputs& outputs) {
  std::vector<scenario::Outcome> outcomes;
  result::Sharding sharding;
  postgres::with_scenarios(request, bin, [&](std::vector<scenario::Scenario> scenarios) {
    outputs.print("PostgreSQL in " + printable(bin) + "\n");
    std::string work = bin;
    for (const postgres::Sql& sql : request.sql) work += sql.text;
    sharding = shard.narrow(scenarios, work + request.setup.value_or(postgres::Sql()).text);
    outcomes = scenario::run_all(scenarios, outputs.listener(sharding));
  });
  return report::report_of(scenario::replayable_results(outcomes), report::Detail::kAll, style(),
                           sharding);
}

// What an interrupted command has passed is not run again.
report::Report check_regression(const postgres::Request& request, const std::string& bin,
                                const ScenarioShard& shard, Outputs& outputs) {
  std::string tests;
  for (const postgres::Schedule::Test& test : request.regress->tests) tests += test.sql.text;
  const std::string programs = read_file(bin + "/postgres") + read_file("/proc/self/exe");
  report::Journal journal(fmt::format("{}/regress-{:x}-{}-of-{}.json", scenario::cache_folder(),
                                      shard.work(tests + programs), shard.index(), shard.count()));
  std::vector<scenario::Outcome> outcomes;
  result::Sharding sharding;
  postgres::with_scenarios(request, bin, [&](std::vector<scenario::Scenario> scenarios) {
    outputs.print("PostgreSQL in " + printable(bin) + "\n");
    sharding = shard.narrow(scenarios, tests);
    scenario::Listener listener = outputs.listener(sharding);
    listener.recall = [&](const std::string& test) { return journal.find(test); };
    listener.ended = [&, print = listener.ended](const scenario::Outcome& outcome) {
      if (journal.find(outcome.name) == nullptr) journal.add(outcome);
      print(outcome);
    };
    outcomes = scenario::run_all(scenarios, listener);
  });
  journal.remove();
  return report::report_of(scenario::replayable_results(outcomes), report::Detail::kSurprises,
                           style(), sharding);
}

// Each shard is a scenario, with a seed of its own.
report::Report fuzz_build(const postgres::Request& request, const std::string& bin,
                          const ScenarioShard& shard, Outputs& outputs) {
  std::vector<result::ScenarioResult> parts(shard.count());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i].name = parts.size() == 1 ? "fuzz" : fmt::format("fuzz {}", i + 1);
  }
  const result::Sharding sharding = shard.narrow(parts, bin);
  outputs.print("PostgreSQL in " + printable(bin) + "\n");
  scenario::Outcome outcome =
      postgres::fuzz(request, bin, parts.front().name, fuzz_listener(outputs)).outcome;
  outputs.listener(sharding).ended(outcome);
  return report::report_of(scenario::replayable_results({&outcome, 1}), report::Detail::kAll,
                           style(), sharding);
}

report::Report mutate_scenario(const postgres::Request& request, const std::string& bin,
                               const std::string& syncs) {
  if (request.sql.empty() && request.scenarios.size() != 1)
    fail("--mutate needs --sql, or exactly one --scenario");
  vet::Mutation mutation;
  postgres::with_scenarios(request, bin, [&](const std::vector<scenario::Scenario>& scenarios) {
    scenario::with_recording(scenarios.front(),
                             [&](const scenario::Settings& settings, const sim::TracePtr& trace) {
                               mutation = vet::mutate(settings, trace, syncs);
                             });
  });
  return report::report_of(mutation, style());
}

}  // namespace

void add_postgres(Verb& program) {
  Verb& verb = program.add_verb(
      "postgres", "Crash a real, unmodified PostgreSQL in your SQL, or in built-in scenarios",
      "walcrash postgres --sql work.sql --set wal_sync_method=open_datasync");
  auto& request = verb.keep<postgres::Request>();
  auto& bin = verb.keep<std::string>();
  auto& syncs = verb.keep<std::optional<std::string>>();
  verb.option("--bin", "DIR",
              "The build's bin folder (default: that on PATH, or else the newest installed)", bin);
  verb.option("--scenario,--only", "NAME",
              fmt::format("Run this test or scenario only (default: all); the scenarios are {}",
                          fmt::join(postgres::scenario_names(), ", ")),
              request.scenarios);
  verb.option("--mutate", "SYNCS",
              "Say which of these syncs one scenario needs, as in 'fsync pg_wal*', or '*'", syncs);
  add_postgres_options(verb, request);
  const auto& shard = verb.keep<ScenarioShard>(verb);
  auto& outputs = verb.keep<Outputs>(verb);
  verb.exclude("--mutate", {"--shard", "--races", "--faults", "--regress", "--fuzz"},
               "works on one recording");
  verb.run = [&] {
    postgres::require_sense(request);
    const std::string build = postgres::find_build(bin);
    if (request.fuzz) return outputs.deliver(fuzz_build(request, build, shard, outputs));
    outputs.watch(request.settings.search);
    if (request.regress) return outputs.deliver(check_regression(request, build, shard, outputs));
    if (!syncs) return outputs.deliver(check_scenarios(request, build, shard, outputs));
    return outputs.deliver(mutate_scenario(request, build, *syncs));
  };
}

}  // namespace walcrash::cli
