#include "walcrash/report/junit.h"

#include <algorithm>

#include <fmt/core.h>

#include "walcrash/report/escape.h"
#include "walcrash/report/facts.h"
#include "walcrash/report/text.h"

namespace walcrash::report {
namespace {

using Outcome = TestCase::Outcome;

std::string body(const TestCase& test) {
  if (test.outcome == Outcome::kPassed) {
    return fmt::format("<system-out>{}</system-out>", xml_text(test.detail));
  }
  std::string_view element = "failure";
  if (test.outcome == Outcome::kError) element = "error";
  if (test.outcome == Outcome::kSkipped) element = "skipped";
  return fmt::format(R"(<{0} message="{1}">{2}</{0}>)", element, xml_text(test.message),
                     xml_text(test.detail));
}

}  // namespace

TestCase test_case(const result::Result& result) {
  TestCase test{.name = subject(result), .seconds = result.seconds, .detail = text(result, {})};
  if (exit_code(result.verdict) == 0) return test;
  test.outcome = Outcome::kFailed;
  test.message = verdict_name(result.verdict);
  if (!result.violations.empty()) {
    test.message += ": " + result.violations[0].cause;
  } else if (!result.scope.limits.empty()) {
    test.message += ": " + result.scope.limits[0].text;
  }
  return test;
}

std::string junit(std::string_view suite, std::span<const TestCase> cases) {
  const auto count = [&](Outcome outcome) {
    return std::ranges::count(cases, outcome, &TestCase::outcome);
  };
  double seconds = 0;
  std::string elements;
  for (const TestCase& test : cases) {
    seconds += test.seconds;
    elements += fmt::format(
        "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n      {}\n    </testcase>\n",
        xml_text(suite), xml_text(test.name), test.seconds, body(test));
  }
  const std::string totals = fmt::format(
      R"(name="{}" tests="{}" failures="{}" errors="{}" time="{:.3f}")", xml_text(suite),
      cases.size(), count(Outcome::kFailed), count(Outcome::kError), seconds);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n"
      "  <testsuite {0} skipped=\"{1}\">\n{2}  </testsuite>\n</testsuites>\n",
      totals, count(Outcome::kSkipped), elements);
}

}  // namespace walcrash::report
