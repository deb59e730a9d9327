#include "walcrash/wal/verify/checkers.h"

#include <fcntl.h>

#include <algorithm>
#include <memory>

#include <fmt/ranges.h>

#include "walcrash/sim/fake/fake_file.h"
#include "walcrash/wal/log/database.h"
#include "walcrash/wal/log/segments.h"

namespace walcrash::wal {
namespace {

using explore::Complaint;
using explore::Promises;
using Names = std::vector<std::string>;

// Every name that recycling can give to the file of segment `first`.
Names names_in_turn(const Strategy& strategy, std::uint64_t first, std::uint64_t last_segment) {
  const std::uint64_t distance = recycling_distance(strategy);
  Names names;
  for (std::uint64_t segment = first; segment <= last_segment + distance; segment += distance) {
    names.push_back(segment_path(segment));
  }
  return names;
}

Complaint check_sizes(sim::Fs& fs, const Names& names, std::uint64_t full_size) {
  for (const std::string& name : names) {
    const sim::Fs::Result size = fs.size(name);
    if (size == -ENOENT || size == static_cast<sim::Fs::Result>(full_size)) continue;
    if (size < 0) return fmt::format("{}: {}", name, errno_text(static_cast<int>(-size)));
    return fmt::format("the preallocated segment {} has {} bytes, not {}", name, size, full_size);
  }
  return std::nullopt;
}

// A file is removed only if the writer has made another under its next name, so one is always left.
Complaint check_one_name(sim::Fs& fs, const Names& names) {
  bool found = false;
  for (const std::string& name : names) {
    const sim::Fs::Result links = fs.link_count(name);
    if (links > 1) return fmt::format("the file of {} is under {} names", name, links);
    found = found || links == 1;
  }
  if (found) return std::nullopt;
  return fmt::format("a recycled file is under none of its names: {}", fmt::join(names, ", "));
}

Complaint check_needed(sim::Fs& fs, const Strategy& strategy) {
  Scheduler alone;
  Io io(fs, strategy, alone);
  const Layout layout(strategy.segment_bytes());
  try {
    const Control control = read_control(io);
    const std::uint64_t last = layout.segment(control.checkpoint);
    for (std::uint64_t segment = layout.segment(control.redo.end); segment <= last; ++segment) {
      const std::string path = segment_path(segment);
      if (!io.exists(path)) return fmt::format("recovery needs {}, which is gone", path);
    }
  } catch (const Failure& failure) {
    return failure.what();
  }
  return std::nullopt;
}

// The checks that look at segment files without running recovery.
std::vector<explore::InProcessCheck> file_checks(const Strategy& strategy,
                                                 const Workload& workload) {
  // Checkpoint records may push a placed record on by one segment each, and so may a restart.
  const std::uint64_t last_segment = strategy.segments + (2 * workload.size());
  std::vector<explore::InProcessCheck> all;
  all.push_back({"renames: no segment that recovery needs is gone",
                 [strategy](sim::Fs& fs, Promises&) { return check_needed(fs, strategy); }});
  for (std::uint64_t first = 0; first < recycling_distance(strategy); ++first) {
    const Names names = names_in_turn(strategy, first, last_segment);
    if (strategy.recycle != Recycle::kOff && first < strategy.segments) {
      all.push_back({fmt::format("renames: the file of {} has exactly one name", names.front()),
                     [names](sim::Fs& fs, Promises&) { return check_one_name(fs, names); }});
    }
    if (strategy.init != Init::kAppend) {
      all.push_back(
          {fmt::format("segments: {} and its later names have the full size", names.front()),
           [names, size = strategy.segment_bytes()](sim::Fs& fs, Promises&) {
             return check_sizes(fs, names, size);
           }});
    }
  }
  return all;
}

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
  std::vector<explore::InProcessCheck> all = file_checks(strategy, workload);
  all.push_back({"two-phase: each prepared transaction is there once, until it is finished",
                 after_recovery(&Recovered::check_prepared)});
  all.push_back({"segments: recovery returns every acknowledged commit and nothing else",
                 after_recovery(&Recovered::check_commits)});
  return all;
}

}  // namespace walcrash::wal
