#include "walcrash/wal/verify/matrix.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "walcrash/base/embedded.h"
#include "walcrash/base/error.h"
#include "walcrash/base/parallel.h"
#include "walcrash/base/text.h"
#include "walcrash/trace/describe.h"

namespace walcrash::wal {

std::span<const EmbeddedFile> corpus_files();

namespace {

struct FaultColumn {
  std::string_view name;
  std::optional<Sweep> sweep;
  unsigned crashes = 1;
};

constexpr std::array<FaultColumn, 5> kFaultColumns{{
    {"errors", Sweep::kEachSite},
    {"full-disk", Sweep::kFullDisk},
    {"kills", Sweep::kKills},
    {"two-crashes", std::nullopt, 2},
    {"races", Sweep::kRaces},
}};

bool holds(const std::vector<std::string>& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

MatrixCell cell(const MatrixRow& row, std::string_view column, Verified verified) {
  MatrixCell out{.column = std::string(column), .verified = std::move(verified)};
  if (holds(model::builtin_names(), out.verified.result.model)) {
    const bool violates = holds(row.violations, column) || holds(row.violations, "all") ||
                          (column != out.verified.result.model && holds(row.violations, "faults"));
    const bool whole = out.verified.result.scope.cover == result::Rung::kAll;
    out.expected = whole ? result::Verdict::kProved : result::Verdict::kCovered;
    if (violates) out.expected = result::Verdict::kViolation;
  }
  return out;
}

void count_calls(MatrixRow& row, const trace::Trace& trace) {
  for (const trace::Event& event : trace.events) {
    const auto* sync = std::get_if<trace::Sync>(&event.action);
    // A synchronous write is two events, but one call.
    const bool is_call = sync != nullptr ? sync->range == trace::Range{} : is_change(event.action);
    row.calls += is_call ? 1 : 0;
    row.syncs += sync != nullptr ? 1 : 0;
  }
}

void fill_row(MatrixRow& row, const Request& plain, std::span<const model::Model> models) {
  Runner runner(plain.strategy, plain.workload);
  count_calls(row, *runner.record({}).trace);
  for (Verified& verified : verify(plain, models)) {
    verified.result.name = row.name;
    const std::string column = verified.result.model;
    row.by_model.push_back(cell(row, column, std::move(verified)));
  }
  const Schedule racing = runner.racing_schedule();
  for (const FaultColumn& column : kFaultColumns) {
    Request request = plain;
    request.schedule = column.sweep == Sweep::kRaces ? Schedule{} : racing;
    request.search.crashes = column.crashes;
    if (column.sweep) request.sweeps = {*column.sweep};
    Verified verified = std::move(verify(request, models.first(1)).front());
    verified.result.name = fmt::format("{} ({})", row.name, column.name);
    row.by_fault.push_back(cell(row, column.name, std::move(verified)));
    // The corpus speaks of faults under the default model.
    if (models.front().name != model::builtin_names().front()) row.by_fault.back().expected.reset();
  }
}

}  // namespace

std::vector<MatrixRow> matrix_rows() {
  std::vector<MatrixRow> rows;
  for (const std::string_view line : lines_of(corpus_files().front().text)) {
    if (line.empty() || line.starts_with('#')) continue;
    const std::vector<std::string_view> fields = split(line, '|');
    ensure(fields.size() == 3, "a row of the matrix has three fields");
    const std::vector<std::string_view> columns = split(trim(fields[2]), ' ');
    rows.push_back({std::string(trim(fields[0])),
                    parse_strategy(fields[1]),
                    {columns.begin(), columns.end()}});
  }
  return rows;
}

void fill_matrix(std::span<MatrixRow> rows, const Request& common,
                 std::span<const model::Model> models) {
  std::mutex progress_mutex;
  std::size_t done = 0;
  parallel_for(rows.size(), common.search.jobs, [&](unsigned /*worker*/, std::size_t i) {
    Request request = common;
    request.strategy = rows[i].strategy;
    request.search.jobs = 1;
    request.search.repair = request.search.keep_going = false;
    request.progress = nullptr;
    request.search.announce = nullptr;
    fill_row(rows[i], request, models);
    const std::lock_guard lock(progress_mutex);
    if (common.progress) common.progress(fmt::format("{} of {} strategies", ++done, rows.size()));
  });
}

}  // namespace walcrash::wal
