// Litmus tests and observations. What is written of one must read back the same.
#include "target.h"
#include "walcrash/litmus/case.h"

namespace walcrash::fuzz {

Shape shape() {
  return {};
}

void run(std::string_view input) {
  std::vector<litmus::Case> cases;
  if (!accepted(input, [&] { cases = litmus::parse_cases(input, "fuzz.litmus"); })) return;
  for (const litmus::Case& parsed : cases) {
    if (parsed.sightings.empty()) continue;
    const std::string text = litmus::observation_text(parsed);
    const std::vector<litmus::Case> again = litmus::parse_cases(text, "again.litmus");
    if (again.size() != 1 || litmus::observation_text(again.front()) != text) {
      fail("this observation does not read back the same:\n{}", text);
    }
  }
}

}  // namespace walcrash::fuzz
