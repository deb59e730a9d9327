// The report of `bench`.
#include <fmt/ranges.h>

#include "walcrash/base/text.h"
#include "walcrash/base/version.h"
#include "walcrash/report/verbs/report.h"

namespace walcrash::report {
namespace {

std::vector<std::string> deciding_choices(const wal::Strategy& strategy) {
  std::vector<std::string> all;
  for (const char* key : {"init", "sync", "recycle", "twophase"}) {
    all.push_back(wal::assignment(strategy, key));
  }
  return all;
}

// The choices that a comparison is about, the defaults among them too.
std::vector<std::string> choices(wal::Task task, const wal::Strategy& strategy) {
  using wal::Task;
  if (task == Task::kWhole) return deciding_choices(strategy);
  if (task == Task::kCommit) {
    return {wal::assignment(strategy, "sync"), wal::assignment(strategy, "blocks")};
  }
  if (task == Task::kRecycle) return {wal::assignment(strategy, "recycle")};
  const bool creates = task == Task::kCreate || task == Task::kCreateAndFill;
  return {wal::assignment(strategy, creates ? "init" : "twophase")};
}

Grid grid_of(const wal::Comparison& comparison) {
  const auto milliseconds = [](double seconds) {
    return GridCell{fmt::format("{:.3f} ms", seconds * 1000)};
  };
  Grid grid{.headings = {comparison.title, "verdict", "median", "least", "most"}};
  for (const wal::Timed& row : comparison.rows) {
    grid.rows.push_back({{fmt::to_string(fmt::join(choices(comparison.task, row.strategy), " "))},
                         verdict_cell(row.verdict)});
    if (row.timing.seconds.empty()) {
      grid.rows.back().push_back({row.refusal, Tone::kWarning});
      continue;
    }
    for (const double seconds :
         {row.timing.median(), row.timing.seconds.front(), row.timing.seconds.back()}) {
      grid.rows.back().push_back(milliseconds(seconds));
    }
  }
  return grid;
}

Json timing_json(const wal::Comparison& comparison, const wal::Timed& row) {
  Json timing{{"task", comparison.name},
              {"set", choices(comparison.task, row.strategy)},
              {"verdict", verdict_name(row.verdict)},
              {"seconds", row.timing.seconds}};
  if (row.timing.seconds.empty()) {
    timing["refused"] = row.refusal;
  } else {
    timing.update({{"median", row.timing.median()}, {"spread", row.timing.spread()}});
  }
  return timing;
}

}  // namespace

std::string bench_heading(const wal::BenchOptions& options, std::string_view filesystem,
                          std::string_view model) {
  return fmt::format(
      "{} is on {}: the verdicts are walcrash {}'s, for the model {}. Each time is of {}.\n\n",
      printable(options.directory), printable(filesystem), version(), printable(model),
      counted(options.repeats, "try", "tries"));
}

Report report_of(const wal::Bench& bench, const wal::BenchOptions& options,
                 std::string_view filesystem, std::string_view model, TextStyle style) {
  Report report = report_of(bench.results, style);
  report.text.clear();
  for (const wal::Comparison& comparison : bench.comparisons) {
    for (const wal::Timed& row : comparison.rows)
      report.json["timings"].push_back(timing_json(comparison, row));
    report.text += text(report.grids.emplace_back(grid_of(comparison)), style) + "\n";
  }
  Json::array_t best;
  std::string lines;
  for (const wal::Strategy& strategy : bench.fastest) {
    best.emplace_back(deciding_choices(strategy));
    lines += fmt::format("{}{}\n", bench.fastest.size() > 1 ? "  " : "",
                         fmt::join(deciding_choices(strategy), " "));
  }
  report.json.update({{"fastest", best.empty() ? Json() : best.front()},
                      {"tied", best.size() > 1 ? best : Json::array_t()},
                      {"filesystem", filesystem},
                      {"model", model},
                      {"repeats", options.repeats}});
  report.exit_code = best.empty() ? exit_code(result::Verdict::kViolation) : 0;
  if (best.empty()) {
    report.text +=
        fmt::format("No strategy that was timed is proved under {}.\n", printable(model));
  } else if (best.size() == 1) {
    report.text +=
        fmt::format("The fastest strategy that is proved under {}: {}", printable(model), lines);
  } else {
    report.text +=
        fmt::format("A tie: these are proved under {}, and differ by no more than the noise.\n{}",
                    printable(model), lines);
  }
  return report;
}

}  // namespace walcrash::report
