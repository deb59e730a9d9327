// The checks that run recovery, and hold what it returns against the workload and the marks.
#include "walcrash/wal/verify/checkers.h"

#include <fcntl.h>

#include <algorithm>
#include <memory>

#include "walcrash/sim/fake/fake_file.h"
#include "walcrash/wal/log/database.h"
#include "walcrash/wal/verify/file_checks.h"

namespace walcrash::wal {
namespace {

using explore::Complaint;
using explore::Promises;

// What one step of the workload leaves behind.
struct Expected {
  Planned planned;
  std::string slot;               // empty unless it commits or finishes
  std::uint32_t finished_by = 0;  // of a prepare: the step that finishes it, or 0
};

using Expectations = std::vector<Expected>;  // by id, so the first is unused

Expectations expectations(const Workload& workload) {
  Expectations all(1);
  for (Planned& planned : plan_records(workload)) {
    const Record& record = planned.record;
    if (record.finishes()) all[record.number()].finished_by = record.id;
    const bool has_slot = !planned.mark.empty() && record.kind != Record::Kind::kPrepare;
    std::string slot = has_slot ? slot_of(record) : "";
    all.push_back({std::move(planned), std::move(slot)});
  }
  return all;
}

// Checkpoint records may push a placed record on by one segment each, and so may a restart.
std::uint64_t last_segment(const Strategy& strategy, const Workload& workload) {
  return strategy.segments + (2 * workload.size());
}

// A directory after recovery.
class Recovered {
 public:
  Recovered(Io& io, const Expectations& expected, Promises& promises)
      : expected_(&expected),
        marks_(promises.marks()),
        database_(io),
        data_(io.open(kDataFile, O_RDONLY)) {}

  Complaint check_commits() {
    if (Complaint wrong = check_replay()) return wrong;
    // An earlier recovery of the same directory leaves this trace of one.
    if (!sim::all_zeros(read_slot(0))) return "an old record of a recycled segment was replayed";
    const Expected* absent = nullptr;
    for (std::uint32_t id = 1; id < expected_->size(); ++id) {
      const Expected& step = (*expected_)[id];
      const std::string slot = read_slot(id);
      if (slot == step.slot) {
        if (absent == nullptr) continue;
        return fmt::format("{} is there, but the earlier {} is not", step.planned.mark,
                           absent->planned.mark);
      }
      if (slot.size() != kSlotSize || !sim::all_zeros(slot)) {
        return fmt::format("slot {} of the data file holds what was never written", id);
      }
      if (step.slot.empty()) continue;
      if (acknowledged(step)) return fmt::format("the acknowledged {} is lost", step.planned.mark);
      absent = &step;
    }
    return std::nullopt;
  }

  Complaint check_prepared() {
    for (const auto& [id, prepared] : database_.prepared()) {
      if (!was_written({Record::Kind::kPrepare, id, prepared.state})) {
        return fmt::format("prepare {} is there with a state that was never written", id);
      }
    }
    for (const Expected& step : *expected_) {
      if (step.planned.record.kind != Record::Kind::kPrepare) continue;
      const std::string& name = step.planned.mark;
      const std::size_t times = database_.prepared().count(step.planned.record.id);
      const Expected& finish = (*expected_)[step.finished_by];
      const bool finished = step.finished_by != 0 &&
                            (acknowledged(finish) || read_slot(step.finished_by) == finish.slot);
      if (times > 1) return fmt::format("{} is there {} times", name, times);
      if (times == 1 && finished)
        return fmt::format("{} is back after {}", name, finish.planned.mark);
      if (times == 0 && !finished && acknowledged(step)) {
        return fmt::format("the acknowledged {} is lost", name);
      }
    }
    return std::nullopt;
  }

 private:
  Complaint check_replay() const {
    std::uint32_t last = 0;
    for (const auto& [position, record] : database_.replayed()) {
      if (record.id == 0) {
        return fmt::format("an old record of a recycled segment was replayed, at position {}",
                           position);
      }
      if (!was_written(record)) {
        return fmt::format("a record that was never written was replayed, at position {}",
                           position);
      }
      if (record.id <= last) return fmt::format("record {} was replayed after {}", record.id, last);
      last = record.id;
    }
    return std::nullopt;
  }

  bool was_written(const Record& record) const {
    return record.id < expected_->size() && (*expected_)[record.id].planned.record == record;
  }

  bool acknowledged(const Expected& step) const {
    return std::ranges::find(marks_, step.planned.mark) != marks_.end();
  }

  std::string read_slot(std::uint32_t id) { return data_.read(id * kSlotSize, kSlotSize); }

  const Expectations* expected_;
  std::span<const std::string> marks_;
  Database database_;
  File data_;
};

}  // namespace

std::vector<explore::InProcessCheck> checks(const Strategy& strategy, const Workload& workload) {
  const auto expected = std::make_shared<const Expectations>(expectations(workload));
  const auto after_recovery = [&](Complaint (Recovered::*check)()) {
    return [strategy, expected, check](sim::Fs& fs, Promises& promises) -> Complaint {
      Scheduler alone;
      Io io(fs, strategy, alone);
      try {
        return (Recovered(io, *expected, promises).*check)();
      } catch (const Failure& failure) {
        return fmt::format("recovery fails: {}", failure.what());
      }
    };
  };
  std::vector<explore::InProcessCheck> all =
      file_checks(strategy, last_segment(strategy, workload));
  all.push_back({"two-phase: each prepared transaction is there once, until it is finished",
                 after_recovery(&Recovered::check_prepared)});
  all.push_back({"segments: recovery returns every acknowledged commit and nothing else",
                 after_recovery(&Recovered::check_commits)});
  return all;
}

}  // namespace walcrash::wal
