// Suite files. They are parsed, and never run.
#include "target.h"
#include "walcrash/scenario/suite_file.h"

namespace walcrash::fuzz {

Shape shape() {
  return {};
}

void run(std::string_view input) {
  std::vector<scenario::Scenario> scenarios;
  if (!accepted(input, [&] { scenarios = scenario::parse_suite(input, "/nonexistent/fuzz.toml"); }))
    return;
  if (scenarios.empty()) fail("a suite without a scenario is accepted, and would pass");
  for (const scenario::Scenario& scenario : scenarios) {
    if (scenario.name.empty() || scenario.settings.recording.command.empty()) {
      fail("a scenario without a name or a workload is accepted");
    }
  }
}

}  // namespace walcrash::fuzz
