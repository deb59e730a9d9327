#include "walcrash/check/command.h"

#include <memory>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/check/command_checker.h"
#include "walcrash/check/reads/watcher.h"

namespace walcrash::check {
namespace {

void validate(const Commands& commands) {
  if (commands.checks.empty() == !commands.observe) {
    fail("give either --check or --observe{}", commands.observe ? ", not both" : "");
  }
  if (commands.allow_rollback && !commands.observe) fail("--allow-rollback needs --observe");
  if (!(commands.timeout_seconds > 0)) fail("--check-timeout must be more than 0 seconds");
  if (!commands.items) return;
  if (commands.items->empty()) fail("the file of --each has no lines, so nothing would be checked");
  for (std::size_t i = 0; i < commands.items->size(); ++i) {
    if ((*commands.items)[i].find('\0') != std::string::npos) {
      fail("item {} of --each holds a NUL byte; save the file as UTF-8, one item a line", i + 1);
    }
  }
}

std::vector<Check> list_checks(const Commands& commands) {
  std::vector<Check> checks;
  for (const std::string& command :
       commands.observe ? std::vector{*commands.observe} : commands.checks) {
    if (trim(command).empty()) fail("a checker's command is empty, so it would accept any state");
    if (command.find('\0') != std::string::npos) fail("a checker's command holds a NUL byte");
    if (!commands.items) {
      checks.push_back({command, command});
      continue;
    }
    for (const std::string& item : *commands.items) {
      checks.push_back({fmt::format("{} [{}]", command, item), command, item});
    }
  }
  return checks;
}

}  // namespace

search::Checks command_checks(const Commands& commands) {
  validate(commands);
  const auto plan = std::make_shared<const Plan>(
      Plan{commands, list_checks(commands),
           LiveDirectory(commands.live_directory, commands.changed_outside), checker_filter()});
  search::Checks checks{.observe = commands.observe.has_value(),
                        .allow_rollback = commands.allow_rollback,
                        .make_checker = [plan] { return std::make_unique<CommandChecker>(plan); }};
  for (const Check& check : plan->checks) checks.names.push_back(check.name);
  return checks;
}

}  // namespace walcrash::check
