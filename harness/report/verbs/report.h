// All that a command has to say, in each of its forms. One function for each kind of result.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "walcrash/audit/audit.h"
#include "walcrash/conform/trial.h"
#include "walcrash/litmus/answers.h"
#include "walcrash/report/grid.h"
#include "walcrash/report/json.h"
#include "walcrash/report/junit.h"
#include "walcrash/result/review.h"
#include "walcrash/scenario/replay.h"
#include "walcrash/vet/mutation.h"
#include "walcrash/wal/bench/bench.h"
#include "walcrash/wal/verify/matrix.h"

namespace walcrash::report {

struct Report {
  int exit_code = 0;
  std::string text;                 // for standard output; printable
  std::vector<std::string> errors;  // for standard error
  Json json;
  std::vector<result::Result> results;  // for the page
  std::vector<Grid> grids;              // for the page, after the matrix of the results
  std::vector<TestCase> cases;
};

// The results and their JSON, from which the other reports start. A shard never says proved or
// covered, so with an assignment they are shown as bounded.
Report start_report(std::vector<result::Result> results, const result::Sharding& sharding = {});
// Sets the exit code. A shard says that it is one, and never exits with 0.
void end_report(Report& report, int exit_code, const result::Sharding& sharding);

Report report_of(const std::vector<result::Result>& results, TextStyle style,
                 const result::Sharding& sharding = {});

enum class Detail : std::uint8_t { kSurprises, kAll };

// As in "FAIL  replace: violation, but proved was expected". It is printed when the scenario ends,
// so the report's text leaves it out.
std::string status_line(const result::ScenarioResult& scenario, TextStyle style,
                        const result::Sharding& sharding);
Report report_of(std::span<const result::ScenarioResult> scenarios, Detail detail, TextStyle style,
                 const result::Sharding& sharding = {});

// Without the tables, which only the rows can give.
Report report_of(std::span<const result::MatrixEntry> entries, TextStyle style,
                 const result::Sharding& sharding = {});
Report report_of(std::span<const wal::MatrixRow> rows, unsigned preemptions,
                 std::string_view first_model, TextStyle style, const result::Sharding& sharding);

// Of `confirm`: the result has one finding, which was tried.
Report confirmation_report(const result::Result& result, TextStyle style);

// What `merge` says.
Report report_of(const result::Merged& merged, TextStyle style);

Report report_of(const result::Review& review, bool as_markdown);

Report report_of(const vet::Mutation& mutation, TextStyle style);

Report report_of(std::span<const audit::Audit> audits, TextStyle style);

std::string bench_heading(const wal::BenchOptions& options, std::string_view filesystem,
                          std::string_view model);
Report report_of(const wal::Bench& bench, const wal::BenchOptions& options,
                 std::string_view filesystem, std::string_view model, TextStyle style);

enum class LitmusForm : std::uint8_t { kTable, kInFull, kMarkdown };
Report report_of(std::span<const litmus::Answered> tests, LitmusForm form, TextStyle style);

// It is printed when the trial ends, so the report has no text.
std::string trial_text(const conform::Trial& trial);
Report report_of(std::span<const conform::Trial> trials);

std::string model_listing(std::span<const model::Model> models, TextStyle style);
std::string model_explanation(const model::Model& model, TextStyle style);

// Where the state is, and how to run a checker there.
std::string replay_text(const scenario::Replayed& replayed);

// The calls of a trace, handed to `print` piece by piece.
void list_calls(const trace::Trace& trace, const std::function<void(std::string_view)>& print);

}  // namespace walcrash::report
