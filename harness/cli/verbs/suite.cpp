#include "walcrash/cli/options.h"
#include "walcrash/cli/scenarios.h"
#include "walcrash/cli/shard.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/model/model.h"
#include "walcrash/scenario/suite_file.h"

namespace walcrash::cli {

Verb suite_verb() {
  Verb verb{
      .name = "suite",
      .summary = "Run the scenarios of a suite file, and fail if one is not as expected",
      .example = "walcrash suite crash-tests.toml --junit results.xml",
  };
  const auto base = std::make_shared<scenario::Settings>();
  const auto path = add_argument(verb, "FILE", "A TOML file of [[scenario]] tables");
  const auto names = add_selection(verb, "--only");
  add_options(verb, base, {Group::kModels, Group::kEffort});
  const auto dealer = Dealer::add_to(verb);
  const auto outputs = Outputs::add_to(verb);
  verb.run = [=] {
    model::load_all(base->models);
    const std::vector<scenario::Scenario> scenarios =
        dealer->take(scenario::select(scenario::load_suite(*path, *base), *names), *outputs);
    std::vector<scenario::Outcome> outcomes = run_scenarios(scenarios, *outputs);
    make_replayable(outcomes);
    return conclude(outcomes, names->empty() ? Detail::kSurprises : Detail::kAll, *outputs);
  };
  return verb;
}

}  // namespace walcrash::cli
