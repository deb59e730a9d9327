// The report of `verify --matrix`.
#include <algorithm>

#include <fmt/format.h>

#include "walcrash/base/text.h"
#include "walcrash/report/facts.h"
#include "walcrash/report/text.h"
#include "walcrash/report/verbs/report.h"

namespace walcrash::report {
namespace {

// Adds the cells to the last row of `grid`, and to `entries`.
void add_cells(Grid& grid, std::vector<result::MatrixEntry>& entries, const wal::MatrixRow& row,
               const std::vector<wal::MatrixCell>& cells, bool in_shard) {
  for (const wal::MatrixCell& cell : cells) {
    entries.push_back({cell.verified.result, wal::assignments(row.strategy), cell.column, row.calls,
                       row.syncs, cell.expected});
    if (grid.rows.size() == 1) grid.headings.push_back(cell.column);
    const result::Verdict verdict = cell.verified.result.verdict;
    GridCell& shown = grid.rows.back().emplace_back(verdict_cell(verdict));
    if (in_shard && exit_code(verdict) == 0) shown.text = "passed";
    if (standing_of(entries.back()) != result::Standing::kAsExpected) shown.text += "!";
  }
}

std::string full_disk_text(const wal::MatrixRow& row) {
  const auto cell = std::ranges::find(row.by_fault, "full-disk", &wal::MatrixCell::column);
  if (exit_code(cell->verified.result.verdict) != 0) return "-";
  return cell->verified.stops.contains("inside a commit") ? "inside a commit" : "at creation";
}

}  // namespace

Report report_of(std::span<const result::MatrixEntry> entries, TextStyle style,
                 const result::Sharding& sharding) {
  std::vector<result::Result> results;
  for (const result::MatrixEntry& entry : entries) results.push_back(entry.result);
  Report report = start_report(std::move(results), sharding);

  result::Standing worst = result::Standing::kAsExpected;
  std::string surprises;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    result::MatrixEntry entry = entries[i];
    const result::Standing standing = standing_of(entry);
    worst = std::max(worst, standing);
    TestCase& test = report.cases.emplace_back(test_case(entry.result));
    test.status = TestCase::Status::kPassed;
    if (standing != result::Standing::kAsExpected) {
      test.status = TestCase::Status::kFailed;
      test.message = fmt::format("{}: {}, but expected {}", test.name,
                                 verdict_name(entry.result.verdict), verdict_name(*entry.expected));
      report.text += text(report.results[i], style) + "\n";
      surprises += wrap("Not as expected: ", test.message, style.width);
    }
    entry.result = report.results[i];
    report.json["results"][i] = json(entry);
  }
  report.json["as_expected"] = surprises.empty();
  report.text += !surprises.empty()
                     ? surprises
                     : fmt::format(
                           "All {} verdicts are as expected. To see why one is a violation, "
                           "run `walcrash verify` with its --model and --set.\n",
                           entries.size());
  end_report(report, exit_code(worst), sharding);
  return report;
}

Report report_of(std::span<const wal::MatrixRow> rows, unsigned preemptions,
                 std::string_view first_model, TextStyle style, const result::Sharding& sharding) {
  std::vector<result::MatrixEntry> entries;
  Grid by_model{.headings = {"strategy", "syscalls", "syncs"}};
  Grid by_fault{.headings = {"strategy"}};
  for (const wal::MatrixRow& row : rows) {
    by_model.rows.push_back({{row.name}, {std::to_string(row.calls)}, {std::to_string(row.syncs)}});
    add_cells(by_model, entries, row, row.by_model, sharding.assignment.has_value());
    by_fault.rows.push_back({{row.name}});
    add_cells(by_fault, entries, row, row.by_fault, sharding.assignment.has_value());
    by_fault.rows.back().push_back({full_disk_text(row)});
    by_fault.rows.back().push_back({wal::text(row.strategy), Tone::kFaint});
  }
  by_fault.headings.insert(by_fault.headings.end(), {"WAL meets ENOSPC", "--set"});

  Report report = report_of(std::span<const result::MatrixEntry>(entries), style, sharding);
  report.grids = {by_model, by_fault};
  report.text = fmt::format(
      "A power failure at any moment, in every interleaving with up to {}:\n\n{}\n"
      "With faults besides, under {}, where a commit races the recycling:\n\n{}\n{}",
      counted(preemptions, "preemption"), text(by_model, style), printable(first_model),
      text(by_fault, style), text(tested_facts(report.results), style) + "\n" + report.text);
  return report;
}

}  // namespace walcrash::report
