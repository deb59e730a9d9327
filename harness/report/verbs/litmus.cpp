// The report of `litmus`.
#include <fmt/format.h>

#include "walcrash/base/text.h"
#include "walcrash/report/verbs/report.h"

namespace walcrash::report {
namespace {

using litmus::Answer;

std::string answer_text(const Answer& answer) {
  std::string words = answer.holds() ? "yes" : "no";
  if (answer.surprises()) words += ", which was not expected";
  if (answer.holds()) return words;
  const std::string tree = litmus::listing_text(answer.counterexample->tree);
  return fmt::format("{}: after {} a crash can leave {}", words,
                     counted(answer.counterexample->moment, "call"),
                     tree.empty() ? "nothing" : tree);
}

GridCell answer_cell(const Answer& answer) {
  if (answer.surprises()) return {answer.holds() ? "yes!" : "no!", Tone::kBad};
  return answer.holds() ? GridCell{"yes", Tone::kGood} : GridCell{"no"};
}

std::string test_text(const litmus::Case& test, const std::vector<Answer>& answers) {
  std::string out = printable(test.name + ": " + test.claim->question) + "\n";
  if (!test.workload.start.empty()) {
    out += fmt::format("  start {}\n", litmus::listing_text(test.workload.start));
  }
  for (const litmus::Operation& op : test.workload.ops)
    out += fmt::format("  do {}\n", operation_text(op));
  for (const Answer& answer : answers) {
    out += fmt::format("  {:<17} {}\n", printable(answer.model), answer_text(answer));
  }
  return out + "\n";
}

}  // namespace

Report report_of(std::span<const litmus::Answered> tests, LitmusForm form, TextStyle style) {
  Report report;
  Grid& grid = report.grids.emplace_back(Grid{.headings = {"test"}});
  Json::array_t entries;
  std::string surprises;
  for (const auto& [test, answers] : tests) {
    if (form == LitmusForm::kInFull) report.text += test_text(test, answers);
    grid.rows.push_back({{test.name}});
    for (const Answer& answer : answers) {
      if (grid.rows.size() == 1) grid.headings.push_back(answer.model);
      grid.rows.back().push_back(answer_cell(answer));
      entries.push_back({{"test", test.name},
                         {"model", answer.model},
                         {"holds", answer.holds()},
                         {"expected", answer.expected ? Json(*answer.expected) : Json()}});
      TestCase& one =
          report.cases.emplace_back(TestCase{.name = test.name + " under " + answer.model});
      if (!answer.surprises()) continue;
      one.status = TestCase::Status::kFailed;
      one.message = answer_text(answer);
      surprises += printable(one.name + ": " + one.message) + "\n";
    }
  }
  report.text +=
      form == LitmusForm::kMarkdown
          ? markdown(grid)
          : text(grid, style) +
                "\nyes: every crash state is safe. `walcrash litmus TEST` shows one that is not.\n";
  report.text += surprises;
  report.json = {{"as_expected", surprises.empty()}, {"answers", entries}};
  report.exit_code = surprises.empty() ? 0 : 1;
  return report;
}

}  // namespace walcrash::report
