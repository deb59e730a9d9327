#include "walcrash/report/junit.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "walcrash/report/escape.h"
#include "walcrash/report/facts.h"
#include "walcrash/report/text.h"

namespace walcrash::report {
namespace {

std::string body(const TestCase& test) {
  if (test.status == TestCase::Status::kPassed) {
    return fmt::format("<system-out>{}</system-out>", xml_text(test.detail));
  }
  const std::string_view element = test.status == TestCase::Status::kError ? "error" : "failure";
  return fmt::format(R"(<{0} message="{1}">{2}</{0}>)", element, xml_text(test.message),
                     xml_text(test.detail));
}

}  // namespace

TestCase test_case(const result::Result& result) {
  TestCase test{.name = subject(result), .seconds = result.seconds, .detail = text(result, {})};
  if (exit_code(verdict_past_accepted(result)) == 0) return test;
  test.status = TestCase::Status::kFailed;
  test.message = verdict_name(result.verdict);
  if (!result.violations.empty()) {
    test.message += ": " + result.violations[0].cause;
  } else if (!result.scope.limits.empty()) {
    test.message += ": " + result.scope.limits[0].text;
  }
  return test;
}

std::string junit(std::string_view suite, std::string_view class_name,
                  std::span<const TestCase> cases) {
  const auto count = [&](TestCase::Status status) {
    return std::ranges::count(cases, status, &TestCase::status);
  };
  double seconds = 0;
  std::string elements;
  std::map<std::string, unsigned> turns;
  for (const TestCase& test : cases) {
    seconds += test.seconds;
    const unsigned turn = ++turns[test.name];
    elements += fmt::format(
        "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n      {}\n    </testcase>\n",
        xml_text(class_name), xml_text(test.name) + (turn > 1 ? fmt::format(" ({})", turn) : ""),
        test.seconds, body(test));
  }
  const std::string totals = fmt::format(
      R"(name="{}" tests="{}" failures="{}" errors="{}" time="{:.3f}")", xml_text(suite),
      cases.size(), count(TestCase::Status::kFailed), count(TestCase::Status::kError), seconds);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n"
      "  <testsuite {0} skipped=\"0\">\n{1}  </testsuite>\n</testsuites>\n",
      totals, elements);
}

}  // namespace walcrash::report
