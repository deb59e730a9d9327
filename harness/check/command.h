// A shell command as a checker.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "walcrash/record/server/server.h"
#include "walcrash/search/checker.h"

namespace walcrash::check {

struct Commands {
  std::vector<std::string> checks;  // --check; or else
  std::optional<std::string> observe;
  bool allow_rollback = false;
  std::optional<std::vector<std::string>> items;  // the lines of --each
  double timeout_seconds = 60;                    // a run that passes it twice has hung
  std::vector<std::string> environment;           // NAME=VALUE, on top of the caller's
  trace::Recording recording;  // a checker that reaches into its directories is an error
  record::Server server;       // runs beside each check
  // Whether the commands are walcrash's own, and so read nothing outside the state that could
  // mislead them. They inherit our descriptors, and a rough run goes without the guards on reads.
  bool trusted = false;
};

// One check for each command and item. Throws Error if the commands make no sense together.
search::Checks command_checks(const Commands& commands);

// The last guard against whatever a rebuilt state lacks: throws Error unless the checks answer
// alike on the last state of a run, with nothing lost, and on a copy of the live directory, which
// must be as that run left it. Of many checks it tries a few.
void compare_with_live_directory(const Commands& commands, sim::View& last_state,
                                 Deadline deadline);

}  // namespace walcrash::check
