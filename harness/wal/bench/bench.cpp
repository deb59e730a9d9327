#include "walcrash/wal/bench/bench.h"

#include <algorithm>
#include <array>
#include <map>

#include "walcrash/base/scratch.h"
#include "walcrash/base/stop.h"
#include "walcrash/base/text.h"
#include "walcrash/sim/disk_fs.h"
#include "walcrash/wal/log/database.h"
#include "walcrash/wal/log/segments.h"

namespace walcrash::wal {
namespace {

using result::Verdict;

// Holds the runs of any `blocks`, and the records of every repeat, with little to set up.
constexpr std::uint64_t kRoomySegment = 1U << 20U;

constexpr std::uint32_t kFillingWrites = 128;
constexpr std::uint32_t kCommits = 32;
constexpr std::uint32_t kTransactions = 100;

Record small_record(Record::Kind kind, std::uint32_t id) {
  return {kind, id, std::string(200, 'x')};
}

// A fresh log in a scratch directory, on which a task is tried several times. Setting up is not
// counted.
class TimedLog {
 public:
  TimedLog(const Strategy& strategy, const std::string& parent)
      : strategy_(strategy),
        directory_("bench", parent),
        fs_(sim::disk_fs(directory_.path())),
        io_(*fs_, strategy_, alone_) {
    create_database(io_);
  }

  double time(Task task) {
    switch (task) {
      case Task::kCreate: return create(0);
      case Task::kCreateAndFill: return create(kFillingWrites);
      case Task::kCommit: return commit();
      case Task::kRecycle: return recycle_all();
      case Task::kTwoPhase: return two_phase();
      case Task::kRecover: return recover();
      case Task::kWhole: break;
    }
    return 0;
  }

 private:
  double create(std::uint32_t writes) {
    const std::uint64_t segment = strategy_.segments;
    const std::string bytes(strategy_.segment_bytes() / kFillingWrites, 'x');
    const Stopwatch watch;
    {
      File file = open_segment(io_, segment);
      for (std::uint32_t i = 0; i < writes; ++i) {
        file.write(i * bytes.size(), bytes);
        file.fdatasync();
      }
    }
    const double seconds = watch.seconds();
    io_.unlink(segment_path(segment));
    io_.fsync_directory(kSegmentDirectory);
    return seconds;
  }

  double commit() {
    LogWriter log(io_, {}, strategy_.blocks);
    log.append(small_record(Record::Kind::kCommit, 0));  // opens the segment
    const Stopwatch watch;
    for (std::uint32_t id = 1; id <= kCommits; ++id)
      log.append(small_record(Record::Kind::kCommit, id));
    return watch.seconds() / kCommits;
  }

  double recycle_all() {
    const Stopwatch watch;
    recycle(io_, oldest_, oldest_ + strategy_.segments);
    oldest_ += recycling_distance(strategy_);
    return watch.seconds();
  }

  double two_phase() {
    Database database(io_);
    // Takes the log into a segment with room for all the rest.
    database.execute(small_record(Record::Kind::kCommit, 1), {Placement::Edge::kPage, 0});
    const Stopwatch watch;
    for (std::uint32_t id = 2; id < 2 * (kTransactions + 1); id += 2) {
      database.execute(small_record(Record::Kind::kPrepare, id));
      database.execute(finish_record(true, id + 1, id));
    }
    return watch.seconds() / kTransactions;
  }

  double recover() {
    two_phase();
    const Stopwatch watch;
    const Database database(io_);
    return watch.seconds();
  }

  Strategy strategy_;
  ScratchDir directory_;
  std::unique_ptr<sim::Fs> fs_;
  Scheduler alone_;
  Io io_;
  std::uint64_t oldest_ = 0;
};

std::vector<Timed> rows_of(std::string_view key, std::string_view values) {
  std::vector<Timed> rows;
  for (const std::string_view value : split(values, ' ')) {
    rows.push_back({parse_strategy(fmt::format("{}={}", key, value))});
  }
  return rows;
}

std::vector<Comparison> comparisons(const BenchOptions& options) {
  const std::vector<Timed> inits = rows_of("init", "pwritev write fallocate sparse append");
  const std::vector<Timed> twophases = rows_of("twophase", "at-checkpoint at-prepare");
  std::vector<Timed> syncs;
  for (std::uint32_t blocks = 1; blocks <= kMaxBlocks; blocks *= 2) {
    for (Timed& row : rows_of("sync", "fdatasync fsync open_datasync open_sync")) {
      row.strategy.blocks = blocks;
      syncs.push_back(row);
    }
  }
  return {
      {Task::kCreate, "create", fmt::format("Creating a segment of {} bytes", options.segment_size),
       inits},
      {Task::kCreateAndFill, "create-and-fill",
       fmt::format("Creating it, and filling it with {} synced writes", kFillingWrites), inits},
      {Task::kCommit, "commit", "One commit, which writes `blocks` pages", syncs},
      {Task::kRecycle, "recycle", fmt::format("Recycling {}", counted(options.segments, "segment")),
       rows_of("recycle", "serial batched lean")},
      {Task::kTwoPhase, "two-phase", "Preparing and committing one transaction", twophases},
      {Task::kRecover, "recover", fmt::format("Recovering {} of those", kTransactions), twophases},
  };
}

// One try of a task, on a log that is made when it is first needed.
class Timer {
 public:
  Timer(const Strategy& strategy, const BenchOptions& options)
      : strategy_(strategy), options_(&options) {}

  double time(Task task) {
    if (task == Task::kWhole) {
      return time(Task::kCreateAndFill) + (time(Task::kCommit) * kCommits) + time(Task::kRecycle) +
             (time(Task::kTwoPhase) * kTransactions);
    }
    Strategy sized = strategy_;
    sized.segments = task == Task::kRecycle ? options_->segments : 1;
    if (task != Task::kRecycle) sized.segment_size = kRoomySegment;
    if (task == Task::kCreate || task == Task::kCreateAndFill)
      sized.segment_size = options_->segment_size;
    return logs_.try_emplace(task, sized, options_->directory).first->second.time(task);
  }

 private:
  Strategy strategy_;
  const BenchOptions* options_;
  std::map<Task, TimedLog> logs_;
};

// The rows take turns, so that a disk whose speed drifts favours none.
void time_rows(Comparison& comparison, const BenchOptions& options) {
  std::vector<Timer> timers;
  for (const Timed& row : comparison.rows) timers.emplace_back(row.strategy, options);
  for (std::size_t turn = 0; turn < options.repeats * timers.size(); ++turn) {
    throw_if_interrupted();
    Timed& row = comparison.rows[turn % timers.size()];
    if (options.proofs.progress)
      options.proofs.progress(fmt::format("timing {}: {}", comparison.name, text(row.strategy)));
    try {
      if (row.refusal.empty()) row.timing.add(timers[turn % timers.size()].time(comparison.task));
    } catch (const Failure& failure) {
      row.timing = {};
      row.refusal = failure.what();
    }
  }
}

// The proved row with the least median, and those that tie with it. A commit of more pages is more
// work, not another way to do the same, so `blocks` stays at 1.
std::vector<Strategy> fastest_of(const Comparison& comparison) {
  std::vector<Timed> rows = comparison.rows;
  std::erase_if(rows, [](const Timed& row) {
    return !row.refusal.empty() || row.verdict != Verdict::kProved || row.strategy.blocks != 1;
  });
  std::ranges::stable_sort(rows, {}, [](const Timed& row) { return row.timing.median(); });
  std::vector<Strategy> best;
  for (const Timed& row : rows) {
    if (!is_faster(rows.front().timing, row.timing)) best.push_back(row.strategy);
  }
  return best;
}

// Choices bear on each other, so what is to be named is timed as a whole: the defaults, the
// combination of each task's fastest choice, and that with any one of them left at its default.
std::vector<Timed> candidates(const std::vector<Comparison>& all) {
  constexpr std::array kTasks{Task::kCreateAndFill, Task::kCommit, Task::kRecycle, Task::kTwoPhase};
  std::vector<Timed> rows(1);
  for (std::size_t left_out = 0; left_out <= kTasks.size(); ++left_out) {
    Strategy combined;
    for (std::size_t i = 0; i < kTasks.size(); ++i) {
      const std::vector<Strategy> best =
          fastest_of(*std::ranges::find(all, kTasks.at(i), &Comparison::task));
      if (i == left_out || best.empty()) continue;
      for (const std::string& assignment : assignments(best.front())) set(combined, assignment);
    }
    if (std::ranges::count(rows, combined, &Timed::strategy) == 0) rows.push_back({combined});
  }
  return rows;
}

}  // namespace

Bench bench(const BenchOptions& options, const model::Model& model) {
  Bench out{.comparisons = comparisons(options)};
  const auto verdict_of = [&](const Strategy& strategy) {
    const auto known = std::ranges::find(out.results, text(strategy), &result::Result::name);
    if (known != out.results.end()) return known->verdict;
    Request request = options.proofs;
    request.strategy = strategy;
    request.search.repair = false;
    return out.results.emplace_back(verify(request, {&model, 1}).front().result).verdict;
  };

  const auto measure = [&](Comparison& comparison) {
    for (Timed& row : comparison.rows) row.verdict = verdict_of(row.strategy);
    time_rows(comparison, options);
  };
  std::ranges::for_each(out.comparisons, measure);
  out.comparisons.push_back({Task::kWhole, "whole",
                             "Filling, commits, recycling and two-phase in all",
                             candidates(out.comparisons)});
  measure(out.comparisons.back());
  out.fastest = fastest_of(out.comparisons.back());
  return out;
}

}  // namespace walcrash::wal
