#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/cli/postgres_options.h"
#include "walcrash/cli/shard.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/postgres/build.h"
#include "walcrash/postgres/scenarios.h"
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
  verb.option("--scenario", "NAME",
              fmt::format("Run this scenario only (default: all); one of {}",
                          fmt::join(postgres::scenario_names(), ", ")),
              request.scenarios);
  verb.option("--mutate", "SYNCS",
              "Say which of these syncs one scenario needs, as in 'fsync pg_wal*', or '*'", syncs);
  add_postgres_options(verb, request);
  const auto& shard = verb.keep<ScenarioShard>(verb);
  auto& outputs = verb.keep<Outputs>(verb);
  verb.exclude("--mutate", {"--shard", "--races", "--faults"}, "works on one recording");
  verb.run = [&] {
    const std::string build = postgres::find_build(bin);
    outputs.watch(request.settings.search);
    if (!syncs) return outputs.deliver(check_scenarios(request, build, shard, outputs));
    return outputs.deliver(mutate_scenario(request, build, *syncs));
  };
}

}  // namespace walcrash::cli
