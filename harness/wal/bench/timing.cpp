#include "walcrash/wal/bench/timing.h"

#include "walcrash/base/scratch.h"
#include "walcrash/base/stop.h"
#include "walcrash/wal/log/database.h"
#include "walcrash/wal/log/kernel_fs.h"
#include "walcrash/wal/log/segments.h"

namespace walcrash::wal {
namespace {

Record small_record(Record::Kind kind, std::uint32_t id) {
  return {kind, id, std::string(200, 'x')};
}

// A fresh log, on which a task is tried several times.
class TimedLog {
 public:
  TimedLog(const Strategy& strategy, const std::string& parent)
      : strategy_(strategy),
        directory_("bench", parent),
        fs_(kernel_fs(directory_.path())),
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

}  // namespace

std::vector<double> time_task(Task task, const Strategy& strategy, const std::string& parent,
                              unsigned repeats) {
  TimedLog log(strategy, parent);
  std::vector<double> seconds;
  while (seconds.size() < repeats) {
    throw_if_interrupted();
    seconds.push_back(log.time(task));
  }
  return seconds;
}

}  // namespace walcrash::wal
