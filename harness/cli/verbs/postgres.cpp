#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/cli/postgres_options.h"
#include "walcrash/cli/scenarios.h"
#include "walcrash/cli/shard.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/cli/verbs/mutate.h"
#include "walcrash/postgres/build.h"
#include "walcrash/postgres/scenarios.h"

namespace walcrash::cli {
namespace {

int prove(const postgres::Request& request, const std::string& bin, const Dealer& dealer,
          Outputs& outputs) {
  std::vector<scenario::Outcome> outcomes;
  postgres::with_scenarios(request, bin, [&](const std::vector<scenario::Scenario>& scenarios) {
    outputs.print("PostgreSQL in " + printable(bin) + "\n");
    outcomes = run_scenarios(dealer.take(scenarios, outputs), outputs);
  });
  make_replayable(outcomes);
  return conclude(outcomes, Detail::kAll, outputs);
}

int mutate(const postgres::Request& request, const std::string& bin, const std::string& syncs,
           Outputs& outputs) {
  if (request.scenarios.size() != 1) fail("--mutate needs exactly one --scenario");
  if (request.settings.races || request.settings.each_fault) {
    fail("--mutate works on one recording, so it takes neither --races nor --faults");
  }
  sim::TracePtr trace;
  vet::Mutation mutation;
  postgres::with_scenarios(request, bin, [&](const std::vector<scenario::Scenario>& scenarios) {
    scenario::Scenario scenario = scenarios.front();
    outputs.watch(scenario.settings.search);
    scenario::with_recording(scenario,
                             [&](const scenario::Settings& settings, sim::TracePtr recorded) {
                               trace = std::move(recorded);
                               mutation = vet::mutate(settings, trace, syncs);
                             });
  });
  return conclude_mutation(*trace, std::move(mutation), outputs);
}

}  // namespace

Verb postgres_verb() {
  Verb verb{
      .name = "postgres",
      .summary = "Crash a real, unmodified PostgreSQL in built-in scenarios",
      .example = "walcrash postgres --scenario commits --set wal_sync_method=open_datasync",
  };
  const auto bin = std::make_shared<std::string>();
  verb.options.push_back({
      .names = "--bin",
      .value = "DIR",
      .help = "The build's bin folder (default: that on PATH, or else the newest installed)",
      .take = [bin](const std::string& path) { *bin = path; },
  });
  const auto names = add_selection(verb, "--scenario");
  verb.options.back().help +=
      fmt::format("; one of {}", fmt::join(postgres::scenario_names(), ", "));
  const auto mutating = std::make_shared<std::optional<std::string>>();
  verb.options.push_back({
      .names = "--mutate",
      .value = "SYNCS",
      .help = "Say which of these syncs one scenario needs, as in 'fsync pg_wal*', or '*'",
      .take = [mutating](const std::string& glob) { *mutating = glob; },
  });
  const auto request = add_postgres_options(verb);
  const auto dealer = Dealer::add_to(verb);
  const auto outputs = Outputs::add_to(verb);
  verb.run = [=] {
    request->scenarios = *names;
    const std::string build = postgres::find_build(*bin);
    dealer->depends_on(build);
    if (!*mutating) return prove(*request, build, *dealer, *outputs);
    if (dealer->is_shard()) fail("--mutate works on one scenario, so it takes no --shard");
    return mutate(*request, build, **mutating, *outputs);
  };
  return verb;
}

}  // namespace walcrash::cli
