#include "walcrash/cli/postgres_options.h"

#include "walcrash/cli/options.h"
#include "walcrash/postgres/cluster.h"

namespace walcrash::cli {

std::shared_ptr<postgres::Request> add_postgres_options(Verb& verb) {
  auto request = std::make_shared<postgres::Request>();
  verb.options.push_back({
      .names = "--set",
      .value = "GUC=VALUE",
      .help = "A setting for PostgreSQL's server",
      .take =
          [request](const std::string& assignment) {
            request->configuration += postgres::configuration_line(assignment);
          },
      .arity = Option::Arity::kMany,
  });
  verb.options.push_back({
      .names = "--user",
      .value = "NAME",
      .help = "Whom root runs PostgreSQL as (default: sudo's caller, or else nobody)",
      .take = [request](const std::string& name) { request->user = name; },
  });
  add_options(verb, SettingsPtr(request, &request->settings),
              {Group::kModels, Group::kSearch, Group::kEffort, Group::kFaults});
  return request;
}

}  // namespace walcrash::cli
