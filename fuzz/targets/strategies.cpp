// The built-in log under a strategy that the matrix calls safe: any violation is a finding.
// FUZZ_BUG names a bug to plant, or is "list" to print their names.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>

#include "oracle/choices.h"
#include "target.h"
#include "walcrash/report/text.h"
#include "walcrash/wal/log/run.h"
#include "walcrash/wal/verify/matrix.h"

namespace walcrash::fuzz {
namespace {

using oracle::Choices;
using trace::Fault;
using wal::Step;

constexpr Shape kShape{.header = 20, .record = 4};
constexpr std::size_t kMostSteps = 12;
constexpr double kSecondsToShrink = 60;

struct Trial {
  wal::Request request;
  model::Model model;
};

enum class Trouble : std::uint8_t { kNone, kError, kShortWrite, kFullDisk, kKill };

// The matrix's column for it.
std::string column_of(Trouble trouble) {
  constexpr std::array kColumns{"", "errors", "errors", "full-disk", "kills"};
  return kColumns.at(static_cast<std::size_t>(trouble));
}

std::string planted_bug() {
  const char* name = std::getenv("FUZZ_BUG");
  return name != nullptr ? name : "";
}

wal::Strategy safe_strategy(Choices& choices, std::vector<std::string> columns) {
  std::erase(columns, "");
  if (columns.size() > 1) columns.emplace_back("faults");
  columns.emplace_back("all");
  static const std::vector<wal::MatrixRow> kRows = wal::matrix_rows();
  std::vector<wal::Strategy> safe;
  for (const wal::MatrixRow& row : kRows) {
    if (std::ranges::find_first_of(row.violations, columns) == row.violations.end()) {
      safe.push_back(row.strategy);
    }
  }
  wal::Strategy strategy = choices.pick(safe);
  if (!planted_bug().empty()) wal::set(strategy, "bug=" + planted_bug());
  return strategy;
}

Step random_step(Choices choices) {
  using enum Step::Kind;
  using enum wal::Placement::Edge;
  Step step{.kind = choices.among({kCommit, kCommit, kCommit, kCommit, kPrepare, kPrepare,
                                   kCommitPrepared, kRollbackPrepared, kCheckpoint, kCheckpoint,
                                   kCheckpoint, kCheckpointKeep, kWait})};
  if (step.kind == kCheckpoint || step.kind == kCheckpointKeep || step.kind == kWait) return step;
  if (step.kind == kCommit || step.kind == kPrepare) {
    step.size =
        choices.among({wal::kMinRecordSize, 33U, 64U, 100U, 496U, 512U, 600U, wal::kMaxRecordSize});
  } else {
    step.which = static_cast<std::uint32_t>(choices.below(3));
  }
  step.placement.edge = choices.among({kNone, kNone, kPage, kSegment, kSegment});
  if (step.placement.edge == kNone) return step;
  step.placement.before =
      choices.among({0U, 0U, 1U, 8U, 16U, 32U, 40U, 100U, 512U, 600U, 4096U, 4128U});
  return step;
}

std::size_t below_large(Choices& choices, std::size_t count) {
  const std::size_t high = choices.below(256);
  return ((high << 8U) + choices.below(256)) % std::max<std::size_t>(count, 1);
}

// Aims at a call of the undisturbed run, so that the fault is likely to fire.
trace::FaultPlan random_faults(Choices choices, Trouble trouble, const wal::LogRun& plain) {
  using trace::Family;
  if (trouble == Trouble::kNone) return {};
  if (trouble == Trouble::kFullDisk) return {.disk_full = 4096 * choices.below(24)};
  Fault fault{.glob = "*"};
  if (trouble == Trouble::kShortWrite) {
    fault.kind = Fault::Kind::kShort;
    fault.amount = choices.among<std::uint64_t>({1, 20, 512, 4096, 5000});
  } else {
    fault.kind = trouble == Trouble::kKill ? Fault::Kind::kKill : Fault::Kind::kFail;
    fault.family = choices.among({Family::kFsync, Family::kFsync, Family::kFsync, Family::kWrite,
                                  Family::kRename, Family::kOpen, Family::kUnlink});
    fault.amount = choices.among<std::uint64_t>({EIO, ENOSPC});
  }
  const auto calls = std::ranges::count(plain.attempts, fault.family, &trace::Attempt::family);
  fault.nth = 1 + below_large(choices, static_cast<std::size_t>(calls));
  return {.faults = {fault}};
}

// Races need preemptions that lie close together, and most of all as a checkpoint begins.
wal::Schedule random_schedule(Choices choices, std::span<const wal::Choices::Point> points) {
  const std::size_t count = choices.below(4);
  if (count == 0 || points.empty()) return {};
  std::size_t first = below_large(choices, points.size());
  if (choices.one_in(2)) {
    while (points[first].objects != points.front().objects) --first;
  }
  wal::Schedule schedule{static_cast<std::uint32_t>(first)};
  while (schedule.size() < count) {
    const std::size_t gap = 1 + choices.below(choices.among<std::size_t>({6, 6, 40}));
    schedule.push_back(schedule.back() + static_cast<std::uint32_t>(gap));
  }
  return schedule;
}

Trial trial_of(Choices choices) {
  static const std::vector<model::Model> kModels = model::load_all({"all"});
  Choices header = choices.take(kShape.header);
  Trial trial{.model = kModels[header.one_in(2) ? header.below(kModels.size()) : header.below(1)]};
  wal::Request& request = trial.request;
  using enum Trouble;
  const Trouble trouble =
      header.among({kNone, kNone, kNone, kError, kShortWrite, kFullDisk, kKill});
  request.search.crashes = header.one_in(6) ? 2 : 1;
  request.search.sector = header.among({4096U, 512U});
  // A bound, unlike a time limit, keeps every run repeatable.
  request.search.bound = request.search.crashes == 2 ? 1 : 2;
  request.search.repair = false;
  request.faults_must_fire = false;
  request.strategy = safe_strategy(header, {trial.model.name, column_of(trouble),
                                            request.search.crashes == 2 ? "two-crashes" : ""});
  request.workload.clear();
  do {
    request.workload.push_back(random_step(choices.take(kShape.record)));
  } while (!choices.exhausted() && request.workload.size() < kMostSteps);

  const wal::LogRun plain = wal::Runner(request.strategy, request.workload).record({});
  request.faults = random_faults(header.take(4), trouble, plain);
  request.schedule = random_schedule(header, plain.choices.points);
  return trial;
}

result::Result outcome(const Trial& trial) {
  return wal::verify(trial.request, {&trial.model, 1}).front().result;
}

bool fails(const Trial& trial) {
  return outcome(trial).verdict == result::Verdict::kViolation;
}

// Each is one step plainer.
std::vector<Trial> plainer(const Trial& trial) {
  std::vector<Trial> all;
  const auto next = [&]() -> wal::Request& { return all.emplace_back(trial).request; };
  const wal::Request& request = trial.request;
  if (request.search.crashes != 1) next().search.crashes = 1;
  if (!trace::option_texts(request.faults).empty()) next().faults = {};
  const wal::Schedule schedule = request.schedule.value_or(wal::Schedule{});
  for (const std::uint32_t point : schedule) std::erase(next().schedule.emplace(schedule), point);
  for (std::size_t i = request.workload.size(); i-- > 0 && request.workload.size() > 1;) {
    wal::Workload& workload = next().workload;
    workload.erase(workload.begin() + static_cast<std::ptrdiff_t>(i));
  }
  for (std::size_t i = 0; i < request.workload.size(); ++i) {
    const Step& step = request.workload[i];
    if (step.placement != wal::Placement{}) next().workload[i].placement = {};
    if (step.size != wal::kMinRecordSize) next().workload[i].size = wal::kMinRecordSize;
  }
  return all;
}

Trial shrunk(Trial trial) {
  const Deadline deadline = Deadline::after(kSecondsToShrink);
  for (std::size_t next = 0, failures = 0; !deadline.passed();) {
    std::vector<Trial> candidates = plainer(trial);
    if (failures >= candidates.size()) break;
    next %= candidates.size();
    if (fails(candidates[next])) {
      trial = std::move(candidates[next]);
      failures = 0;
    } else {
      ++next;
      ++failures;
    }
  }
  return trial;
}

}  // namespace

Shape shape() {
  return kShape;
}

void run(std::string_view input) {
  if (planted_bug() == "list") {
    for (const wal::Bug bug : wal::all_bugs()) fmt::print("{}\n", wal::bug_name(bug));
    return;
  }
  Trial trial = trial_of(Choices(input));
  if (!fails(trial)) return;
  fmt::print(stderr, "A violation after {:.1f} s of CPU time; shrinking it.\n",
             static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  trial = shrunk(std::move(trial));
  trial.request.search.repair = true;
  fail("{}\nReplay: {}", report::text(outcome(trial), {}),
       wal::command_line(trial.request, trial.request.schedule.value_or(wal::Schedule{}),
                         trial.model.name));
}

}  // namespace walcrash::fuzz
