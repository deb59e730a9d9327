#include "walcrash/wal/log/run.h"

#include <algorithm>

#include "walcrash/base/stop.h"
#include "walcrash/sim/fake/fake_fs.h"
#include "walcrash/wal/log/database.h"

namespace walcrash::wal {
namespace {

// Ends a run whose every start is killed.
constexpr int kMaxStarts = 4;

void take_step(Database& database, Io& io, sim::Fs& fs, const Step& step, const Planned& planned) {
  if (!planned.mark.empty()) {
    database.execute(planned.record, planned.placement);
    fs.mark(planned.mark);
  } else if (step.kind == Step::Kind::kWait) {
    io.scheduler().wait();
  } else if (step.kind == Step::Kind::kCheckpoint || step.kind == Step::Kind::kCheckpointKeep) {
    const auto checkpoint = [&database, keeps = step.kind == Step::Kind::kCheckpointKeep] {
      database.checkpoint(keeps ? Database::Retention::kKeep : Database::Retention::kRecycle);
    };
    io.strategy().concurrent ? io.scheduler().start(checkpoint) : checkpoint();
  }
}

sim::TracePtr starting_trace(const Strategy& strategy) {
  sim::FakeRecorder recorder;
  sim::FakeFs fs(nullptr, &recorder);
  initialise(fs, strategy);
  return std::make_shared<const trace::Trace>(sim::settled(recorder.trace()));
}

std::optional<std::string> unfired(const trace::Injector& injector) {
  try {
    injector.require_all_fired();
  } catch (const Error& error) {
    return error.what();
  }
  return std::nullopt;
}

}  // namespace

void initialise(sim::Fs& fs, const Strategy& strategy) {
  Scheduler alone;
  Io io(fs, strategy, alone);
  create_database(io);
}

void write(sim::Fs& fs, const Strategy& strategy, const Workload& workload, Scheduler& scheduler) {
  const std::vector<Planned> plan = plan_records(workload);
  Io io(fs, strategy, scheduler);
  Database database(io);
  try {
    for (std::size_t i = database.last_id(); i < workload.size(); ++i) {
      throw_if_interrupted();
      take_step(database, io, fs, workload[i], plan[i]);
    }
    scheduler.wait();
  } catch (...) {
    // The checkpointer must end before the database does.
    scheduler.abandon();
    throw;
  }
}

Runner::Runner(const Strategy& strategy, Workload workload)
    : strategy_(strategy),
      workload_(std::move(workload)),
      start_(starting_trace(strategy)),
      start_state_(sim::intact_state(start_, 0)) {}

LogRun Runner::record(const Schedule& schedule, const trace::FaultPlan& faults) {
  sim::FakeRecorder recorder(*start_, faults);
  sim::FakeFs fs(&start_state_->unnoted(), &recorder);
  Scheduler scheduler(schedule, [&](Actor actor) {
    recorder.act_as(actor == Actor::kWriter ? "writer" : "checkpointer");
  });
  recorder.act_as("writer");
  recorder.on_delay([&] { scheduler.yield(); });

  LogRun run{.schedule = schedule};
  for (int starts = 0; starts < kMaxStarts; ++starts) {
    try {
      write(fs, strategy_, workload_, scheduler);
      recorder.exit();
    } catch (const sim::Killed&) {
      continue;
    } catch (const Failure& failure) {
      run.stopped = {failure.phase, failure.what()};
      if (!recorder.injector().disturbed() && strategy_.bug == Bug::kNone) {
        fail("the built-in log failed without a fault, {}: {}", failure.phase, failure.what());
      }
    }
    break;
  }
  run.choices = scheduler.choices();
  run.attempts = recorder.attempts();
  run.unfired = unfired(recorder.injector());
  run.trace = std::make_shared<const trace::Trace>(std::move(recorder).finish());
  return run;
}

Schedule Runner::racing_schedule() {
  if (!strategy_.concurrent) return {};
  const std::vector<Choices::Point> points = record({}).choices.points;
  const auto found = std::ranges::find_if(points, &Choices::Point::after_rename);
  if (found == points.end()) return {};
  return {static_cast<std::uint32_t>(found - points.begin())};
}

}  // namespace walcrash::wal
