#include "walcrash/report/verbs/report.h"

#include <algorithm>

#include <fmt/format.h>

#include "walcrash/base/overloaded.h"
#include "walcrash/report/facts.h"
#include "walcrash/report/text.h"
#include "walcrash/result/merge.h"

namespace walcrash::report {

Report start_report(std::vector<result::Result> results, const result::Sharding& sharding) {
  if (sharding.assignment) std::ranges::for_each(results, result::withhold_proof);
  Report report{.json = json(results), .results = std::move(results)};
  if (sharding.assignment) {
    report.json["deal"] = json(*sharding.assignment);
  } else if (!report.results.empty() && report.results.front().share) {
    report.json["keep_going"] = sharding.keep_going;
  }
  return report;
}

void end_report(Report& report, int exit_code, const result::Sharding& sharding) {
  report.exit_code = exit_code;
  if (!sharding.assignment) return;
  report.text += fmt::format("This is shard {} of {}; `walcrash merge` gives the verdict of all.\n",
                             sharding.assignment->shard.index, sharding.assignment->shard.count);
  if (exit_code == 0) report.exit_code = result::exit_code(result::Verdict::kBounded);
}

Report report_of(const std::vector<result::Result>& results, TextStyle style,
                 const result::Sharding& sharding) {
  Report report = start_report(results, sharding);
  report.text = text(report.results, style);
  std::ranges::transform(results, std::back_inserter(report.cases), test_case);
  const int code = exit_code(result::worst_past_accepted(results));
  if (code != 0 && !sharding.assignment) report.text += cover_advice(passing_cover(results));
  end_report(report, code, sharding);
  return report;
}

Report confirmation_report(const result::Result& result, TextStyle style) {
  const result::Finding& finding = result.violations.at(0);
  const result::Confirmation& real = finding.confirmation.value();
  Report report = start_report({result});
  report.json["confirmed"] = real.image.has_value();
  report.text = fmt::format("{}\n{}", wrap("", confirmation_text(real), style.width),
                            text(finding, "Finding under " + result.model, style));
  report.cases = {test_case(result)};
  report.exit_code = real.image ? 0 : exit_code(result::Verdict::kBounded);
  return report;
}

Report report_of(const result::Merged& merged, TextStyle style) {
  const auto of_scenarios = [&](const std::vector<result::ScenarioResult>& scenarios) {
    std::string lines;
    for (const auto& scenario : scenarios) lines += status_line(scenario, style, {});
    Report report = report_of(scenarios, Detail::kSurprises, style);
    report.text.insert(0, lines);
    return report;
  };
  const auto of_matrix = [&](const std::vector<result::MatrixEntry>& entries) {
    Report report = report_of(std::span(entries), style);
    report.text.insert(0, text(matrix(report.results, ""), style) + "\n");
    return report;
  };
  const auto of_results = [&](const std::vector<result::Result>& results) {
    return report_of(results, style);
  };
  Report report = std::visit(Overloaded{of_scenarios, of_matrix, of_results}, merged.results);
  if (!merged.missing) return report;
  report.errors = {*merged.missing};
  report.json["verdict"] = "error";
  report.json["error"] = *merged.missing;
  if (report.json.contains("as_expected")) report.json["as_expected"] = false;
  report.text += fmt::format("\nThis is only a part: {}.\n", *merged.missing);
  if (std::ranges::count(report.cases, TestCase::Status::kError, &TestCase::status) == 0) {
    report.cases.push_back(
        {.name = "all shards", .status = TestCase::Status::kError, .message = *merged.missing});
  }
  report.exit_code = result::kErrorExitCode;
  return report;
}

}  // namespace walcrash::report
