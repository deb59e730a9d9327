#include "walcrash/postgres/request.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/model/model.h"
#include "walcrash/postgres/build.h"
#include "walcrash/postgres/regress/regress.h"
#include "walcrash/postgres/scenarios.h"

namespace walcrash::postgres {
namespace {

std::vector<Script> chosen_scripts(const Request& request) {
  std::vector<Script> scripts = request.scripts;
  if (scripts.empty())
    scripts = request.sql.empty() ? built_in_scripts() : std::vector{parse_script(request.sql)};
  std::erase_if(scripts, [&](const Script& script) {
    return !request.scenarios.empty() && std::ranges::count(request.scenarios, script.name) == 0;
  });
  for (Script& script : scripts) apply(request, script);
  return scripts;
}

void load_models(const Request& request, const std::vector<Script>& scripts) {
  std::vector<std::string> models = request.settings.models;
  if (models.empty()) std::ranges::transform(scripts, std::back_inserter(models), &Script::model);
  model::load_all(models);
}

std::string user_for(const Request& request, const std::vector<Script>& scripts) {
  load_models(request, scripts);
  return scenario::ordinary_user(request.user, "PostgreSQL");
}

std::string usable(const std::string& bin, const Request& request,
                   const std::vector<Script>& scripts, const scenario::Unprivileged& user) {
  require_runnable(bin, user.user());
  try {
    load_models(request, scripts);
  } catch (const Error& error) {
    fail("{}. PostgreSQL is tested as {}, who must be able to read the model", error.what(),
         user.user().value_or("you"));
  }
  return bin;
}

}  // namespace

void require_sense(const Request& request) {
  const bool has_sql = !request.sql.empty();
  if (has_sql && !request.scenarios.empty()) fail("give either --sql or --scenario, not both");
  if ((has_sql && request.regress) || (request.fuzz && (has_sql || request.regress))) {
    fail("give only one of --sql, --regress and --fuzz");
  }
  if (request.fuzz && !request.scenarios.empty()) fail("--fuzz has no scenarios to choose from");
  if (!has_sql && request.setup) fail("--setup needs --sql; an empty file will do");
  if (!has_sql && !request.regress && !request.fuzz && request.standby) {
    fail("--standby needs --sql; of the built-in scenarios, `promotion` has a standby");
  }
  if (request.seed && !request.regress && !request.fuzz) fail("--seed needs --regress or --fuzz");
  if (!request.corpus.empty() && !request.fuzz) fail("--corpus needs --fuzz");
  for (const std::string& name : request.scenarios) {
    if (request.regress) {
      choose("test", name, request.regress->tests, &Schedule::Test::name);
    } else {
      choose("scenario", name, scenario_names());
    }
  }
}

void apply(const Request& request, Script& script) {
  std::ranges::copy(request.assignments, std::back_inserter(script.assignments));
  script.standby = script.standby || request.standby;
  script.separate_wal = script.separate_wal || request.separate_wal;
  if (script.standby && !script.tool.empty())
    fail("{} tests a tool, and has no standby", script.name);
  if (script.standby && script.receivewal)
    fail("{} has pg_receivewal in a standby's place", script.name);
}

Workshop::Workshop(const Request& request, std::string build, const std::vector<Script>& scripts)
    : bin(std::move(build)),
      user(user_for(request, scripts)),
      cluster(usable(bin, request, scripts, user), request.initdb) {}

void with_scenarios(const Request& request, const std::string& bin,
                    const std::function<void(const std::vector<scenario::Scenario>&)>& use) {
  const std::vector<Script> scripts =
      request.regress ? std::vector{Script()} : chosen_scripts(request);
  Workshop workshop(request, bin, scripts);
  if (request.regress) return use(regression_scenarios(request, workshop.cluster));
  std::vector<scenario::Scenario> chosen;
  for (const Script& script : scripts) {
    if (workshop.cluster.version() < script.since) {
      if (request.scenarios.empty() && request.sql.empty()) continue;
      fail("{} needs PostgreSQL {} or later", script.name, script.since);
    }
    chosen.push_back(
        scenario_of(script, request.setup.value_or(Sql()), workshop.cluster, request.settings));
    chosen.back().strict = !request.scenarios.empty();
  }
  use(chosen);
}

}  // namespace walcrash::postgres
