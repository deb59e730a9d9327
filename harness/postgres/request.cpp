#include "walcrash/postgres/request.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/model/model.h"
#include "walcrash/postgres/build.h"
#include "walcrash/postgres/scenarios.h"
#include "walcrash/scenario/unprivileged.h"

namespace walcrash::postgres {
namespace {

std::vector<Script> chosen_scripts(const Request& request) {
  const bool has_sql = !request.sql.empty();
  if (has_sql && !request.scenarios.empty()) fail("give either --sql or --scenario, not both");
  if (!has_sql && request.setup) fail("--setup needs --sql; an empty file will do");
  if (!has_sql && request.standby) {
    fail("--standby needs --sql; of the built-in scenarios, `promotion` has a standby");
  }
  for (const std::string& name : request.scenarios) choose("scenario", name, scenario_names());
  std::vector<Script> scripts =
      has_sql ? std::vector{parse_script(request.sql)} : built_in_scripts();
  std::erase_if(scripts, [&](const Script& script) {
    return !request.scenarios.empty() && std::ranges::count(request.scenarios, script.name) == 0;
  });
  for (Script& script : scripts) {
    script.configuration += request.configuration;
    script.standby = script.standby || request.standby;
    script.separate_wal = script.separate_wal || request.separate_wal;
    if (script.standby && script.receivewal)
      fail("{} has pg_receivewal in a standby's place", script.name);
  }
  return scripts;
}

void load_models(const Request& request, const std::vector<Script>& scripts) {
  std::vector<std::string> models = request.settings.models;
  if (models.empty()) std::ranges::transform(scripts, std::back_inserter(models), &Script::model);
  model::load_all(models);
}

}  // namespace

void with_scenarios(const Request& request, const std::string& bin,
                    const std::function<void(const std::vector<scenario::Scenario>&)>& use) {
  const std::vector<Script> scripts = chosen_scripts(request);
  load_models(request, scripts);

  const scenario::Unprivileged ordinary(scenario::ordinary_user(request.user, "PostgreSQL"));
  require_runnable(bin, ordinary.user());
  try {
    load_models(request, scripts);
  } catch (const Error& error) {
    fail("{}. PostgreSQL is tested as {}, who must be able to read the model", error.what(),
         ordinary.user().value_or("you"));
  }
  Cluster cluster(bin);
  std::vector<scenario::Scenario> chosen;
  for (const Script& script : scripts) {
    chosen.push_back(scenario_of(script, request.setup.value_or(Sql()), cluster, request.settings));
    chosen.back().strict = !request.scenarios.empty();
  }
  use(chosen);
}

}  // namespace walcrash::postgres
