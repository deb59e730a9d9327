#include "walcrash/cli/shard.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/suite_file.h"
#include "walcrash/scenario/trace_files.h"

namespace walcrash::cli {

void add_suite(Verb& program) {
  Verb& verb = program.add_verb(
      "suite", "Run the scenarios of a suite file, and fail if one is not as expected",
      "walcrash suite crash-tests.toml --junit results.xml");
  auto& base = verb.keep<scenario::Settings>();
  auto& names = verb.keep<std::vector<std::string>>();
  const auto& path = verb.argument("FILE", "A TOML file of [[scenario]] tables");
  add_selection(verb, "--only", names);
  add_options(verb, base, {Group::kUser, Group::kModels, Group::kEffort, Group::kFindings});
  add_option(verb, base, "--faults");
  add_option(verb, base, "--sector");
  const auto& shard = verb.keep<ScenarioShard>(verb);
  auto& outputs = verb.keep<Outputs>(verb);
  verb.run = [&] {
    model::load_all(base.models);
    outputs.watch(base.search);
    auto scenarios = scenario::select(scenario::load_suite(path, base), names);
    const result::Sharding sharding = shard.narrow(scenarios);
    auto outcomes = scenario::run_all(scenarios, outputs.listener(sharding));
    const auto detail = names.empty() ? report::Detail::kSurprises : report::Detail::kAll;
    return outputs.deliver(
        report::report_of(scenario::replayable_results(outcomes), detail, style(), sharding));
  };
}

}  // namespace walcrash::cli
