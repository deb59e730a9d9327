#include <algorithm>
#include <cstring>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/cli/verbs/wal.h"
#include "walcrash/report/json.h"
#include "walcrash/report/text.h"
#include "walcrash/wal/verify/matrix.h"

namespace walcrash::cli {
namespace {

using report::Grid;
using result::Verdict;
using Rows = std::vector<wal::MatrixRow>;

void require_plain(const wal::Request& request) {
  const auto refuse = [](bool given, std::string_view what) {
    if (given) fail("--matrix has its own {}; give them without --matrix", what);
  };
  refuse(request.strategy != wal::Strategy{}, "values for --set");
  refuse(request.workload != wal::standard_workload() || request.schedule,
         "workload and schedules");
  refuse(!request.faults.faults.empty() || request.faults.disk_full || !request.sweeps.empty() ||
             request.search.crashes != 1,
         "faults and second crashes");
}

void add_cells(Grid& grid, const std::vector<wal::MatrixCell>& cells) {
  for (const wal::MatrixCell& cell : cells) {
    if (grid.rows.size() == 1) grid.headings.push_back(cell.column);
    grid.rows.back().push_back(report::verdict_cell(cell.verified.result.verdict));
    if (!cell.as_expected()) grid.rows.back().back().text += "!";
  }
}

Grid model_grid(const Rows& rows) {
  Grid grid{.headings = {"strategy", "syscalls", "syncs"}};
  for (const wal::MatrixRow& row : rows) {
    grid.rows.push_back({{row.name}, {std::to_string(row.calls)}, {std::to_string(row.syncs)}});
    add_cells(grid, row.by_model);
  }
  return grid;
}

std::string full_disk_text(const wal::MatrixRow& row) {
  const auto cell = std::ranges::find(row.by_fault, "full-disk", &wal::MatrixCell::column);
  if (result::exit_code(cell->verified.result.verdict) != 0) return "-";
  return cell->verified.stops.contains("inside a commit") ? "inside a commit" : "at creation";
}

Grid fault_grid(const Rows& rows) {
  Grid grid{.headings = {"strategy"}};
  for (const wal::MatrixRow& row : rows) {
    grid.rows.push_back({{row.name}});
    add_cells(grid, row.by_fault);
    grid.rows.back().push_back({full_disk_text(row)});
    grid.rows.back().push_back({wal::text(row.strategy), report::Tone::kFaint});
  }
  grid.headings.insert(grid.headings.end(), {"WAL meets ENOSPC", "--set"});
  return grid;
}

// A shard never says proved.
void say_passed(Grid& grid) {
  for (auto& row : grid.rows) {
    for (auto& cell : row) {
      if (cell.text.starts_with("proved")) cell.text.replace(0, std::strlen("proved"), "passed");
    }
  }
}

// The cells, as results and as the files show them.
struct MatrixOutcome {
  std::vector<result::Result> results;
  report::Json::Array objects;
  std::vector<report::TestCase> cases;
  std::vector<result::Result> surprises;

  void add(const wal::MatrixRow& row, const wal::MatrixCell& cell) {
    const result::Result& result = results.emplace_back(cell.verified.result);
    report::Json& object = objects.emplace_back(report::json(result));
    object.set("set", report::Json::array_of(wal::assignments(row.strategy)));
    object.set("column", cell.column).set("syscalls", row.calls).set("syncs", row.syncs);
    if (cell.expected) object.set("expected", result::verdict_name(*cell.expected));
    report::TestCase& test = cases.emplace_back(report::test_case(result));
    test.outcome = report::TestCase::Outcome::kPassed;
    if (cell.as_expected()) return;
    test.outcome = report::TestCase::Outcome::kFailed;
    test.message =
        fmt::format("{} under {}: {}, but expected {}", result.name, result.model,
                    result::verdict_name(result.verdict), result::verdict_name(*cell.expected));
    surprises.push_back(result);
  }

  int exit_code() const {
    if (surprises.empty()) return 0;
    const auto is_bounded = [](const auto& result) {
      return result.verdict == Verdict::kBounded || result.verdict == Verdict::kCovered;
    };
    return result::exit_code(std::ranges::all_of(surprises, is_bounded) ? Verdict::kBounded
                                                                        : Verdict::kViolation);
  }
};

void print_ending(const MatrixOutcome& outcome, Outputs& outputs) {
  if (outcome.surprises.empty()) {
    return outputs.print(
        fmt::format("All {} verdicts are as expected. To see why one is a violation, "
                    "run `walcrash verify` with its --model and --set.\n",
                    outcome.results.size()));
  }
  for (const result::Result& result : outcome.surprises) {
    outputs.print(report::text(result, Outputs::style()) + "\n");
  }
  for (const report::TestCase& test : outcome.cases) {
    if (test.outcome == report::TestCase::Outcome::kPassed) continue;
    outputs.print(report::wrap("Not as expected: ", test.message, Outputs::style().width));
  }
}

}  // namespace

int verify_matrix(const wal::Request& common, const scenario::Settings& settings,
                  const Dealer& dealer, Outputs& outputs) {
  require_plain(common);
  const std::vector<model::Model> models =
      model::load_all(settings.models.empty() ? std::vector<std::string>{"all"} : settings.models);
  Rows rows = dealer.take(wal::matrix_rows(), outputs);
  wal::fill_matrix(rows, common, models);

  MatrixOutcome outcome;
  for (const wal::MatrixRow& row : rows) {
    for (const wal::MatrixCell& cell : row.by_model) outcome.add(row, cell);
    for (const wal::MatrixCell& cell : row.by_fault) outcome.add(row, cell);
  }
  report::Json document = report::json(outcome.results);
  document.set("results", outcome.objects).set("as_expected", outcome.surprises.empty());
  std::vector<Grid> grids{model_grid(rows), fault_grid(rows)};
  if (outputs.is_shard()) std::ranges::for_each(grids, say_passed);
  outputs.write(
      outcome.results,
      {.json = document, .grids = grids, .cases = outcome.cases, .exit_code = outcome.exit_code()});

  outputs.print(fmt::format(
      "A power failure at any moment, in every interleaving with up to {}:\n\n{}\n",
      counted(common.preemptions, "preemption"), report::text(grids[0], Outputs::style())));
  outputs.print(
      fmt::format("With faults besides, under {}, where a commit races the recycling:\n\n{}\n",
                  printable(models.front().name), report::text(grids[1], Outputs::style())));
  print_ending(outcome, outputs);
  return outputs.leave(outcome.exit_code());
}

}  // namespace walcrash::cli
