#include "walcrash/check/command.h"

#include <algorithm>
#include <map>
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

std::shared_ptr<const Plan> make_plan(const Commands& commands) {
  validate(commands);
  return std::make_shared<const Plan>(
      Plan{commands, list_checks(commands), LiveDirectory(commands.recording)});
}

bool alike(const search::Answer& a, const search::Answer& b) {
  return a.ok == b.ok && (!a.ok || a.observation == b.observation);
}

std::string summary(const search::Answer& answer) {
  constexpr std::size_t kShown = 300;
  return fmt::format("{}, and printed \"{}\"", answer.ok ? "passed" : answer.failure,
                     printable(trim(answer.output).substr(0, kShown)));
}

}  // namespace

search::Checks command_checks(const Commands& commands) {
  const auto plan = make_plan(commands);
  search::Checks checks{.observe = commands.observe.has_value(),
                        .allow_rollback = commands.allow_rollback,
                        .rough_is_quicker = commands.trusted,
                        .make_checker = [plan] { return std::make_unique<CommandChecker>(plan); }};
  for (const Check& check : plan->checks) checks.names.push_back(check.name);
  return checks;
}

void compare_with_live_directory(const Commands& commands, sim::View& last_state,
                                 Deadline deadline) {
  constexpr std::size_t kMostCompared = 8;  // each needs a copy of the directory
  const auto plan = make_plan(commands);
  const std::size_t count = std::min(plan->checks.size(), kMostCompared);
  CommandChecker checker(plan);
  std::map<std::size_t, search::Answer> answers;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t check = count == 1 ? 0 : i * (plan->checks.size() - 1) / (count - 1);
    answers[check] = checker.run(check, last_state, deadline);
  }
  for (const auto& [check, rebuilt] : answers) {
    const search::Answer real =
        checker.run_on_copy(check, last_state, {&commands.recording}, deadline);
    if (alike(rebuilt, real)) continue;
    const bool repeats = alike(rebuilt, checker.run(check, last_state, deadline));
    fail(
        "the checker `{}` answers differently on the rebuilt final state and on a copy of the real "
        "directory. On the state it {}; on the copy it {}. {}",
        plan->checks[check].name, summary(rebuilt), summary(real),
        repeats
            ? "It likely depends on what a crash state does not keep: the order of a listing, a "
              "directory's size or link count, a file's blocks or holes, inode numbers, or "
              "access or change times. Leave those out of it"
            : "It is not repeatable: keep clocks, process ids and random numbers out of it");
  }
}

}  // namespace walcrash::check
