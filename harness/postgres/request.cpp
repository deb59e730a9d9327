#include "walcrash/postgres/request.h"

#include "walcrash/base/error.h"
#include "walcrash/model/model.h"
#include "walcrash/postgres/build.h"
#include "walcrash/postgres/scenarios.h"
#include "walcrash/scenario/unprivileged.h"

namespace walcrash::postgres {

void with_scenarios(const Request& request, const std::string& bin,
                    const std::function<void(const std::vector<scenario::Scenario>&)>& use) {
  scenario::require_known(request.scenarios, scenario_names());
  model::load_all(request.settings.models);

  const scenario::Unprivileged ordinary(request.user);
  require_runnable(bin, ordinary.user());
  try {
    model::load_all(request.settings.models);
  } catch (const Error& error) {
    fail("{}. PostgreSQL is tested as {}, who must be able to read the model", error.what(),
         ordinary.user().value_or("you"));
  }
  const Cluster cluster(bin, request.configuration);
  std::vector<scenario::Scenario> chosen =
      scenario::select(scenarios(cluster, request.settings), request.scenarios);
  for (scenario::Scenario& scenario : chosen) {
    scenario.strict = !request.scenarios.empty();
    // With every write in flight, trying repairs takes minutes, and the only sensible one is known.
    if (request.configuration.find(configuration_line("fsync=off")) != std::string::npos) {
      scenario.settings.search.repair = false;
    }
  }
  use(chosen);
}

}  // namespace walcrash::postgres
