#include "walcrash/conform/confirm/steering.h"

#include <sys/uio.h>

#include <map>

#include "walcrash/base/stop.h"
#include "walcrash/conform/confirm/replayer.h"
#include "walcrash/conform/workload_directory.h"

namespace walcrash::conform {
namespace {

using trace::EventId;

// What to do after each event.
struct Course {
  struct WriteBack {
    trace::InodeId file{};
    trace::Range range;
    bool is_kept = false;
  };

  explicit Course(const sim::StateClass& state) {
    const sim::Effects& all = state.effects();
    for (const sim::EffectId id : state.in_flight()) {
      const sim::Effect& effect = all.effects[id];
      if (effect.role != sim::Effect::Role::kChange) continue;
      const sim::Cell& cell = all.cells[effect.cell];
      const sim::CellId size = all.inodes[cell.inode].size;
      const bool is_past_end = cell.kind == sim::Cell::Kind::kSector &&
                               size != sim::kNone<sim::CellId> &&
                               state.value(size) <= all.bytes_of(cell).begin;
      const bool is_kept = state.in_member(id) && !is_past_end;
      if (cell.kind == sim::Cell::Kind::kSector) {
        write_backs.emplace(effect.event, WriteBack{cell.inode, all.bytes_of(cell), is_kept});
      }
      const bool needs_commit =
          effect.kind != model::Kind::kOverwrite && effect.kind != model::Kind::kAppend;
      if (is_kept && needs_commit) last_kept = std::max(last_kept, std::optional(effect.event));
      first_in_flight = std::min(first_in_flight, effect.event);
    }
    for (const trace::Event& event : std::span(all.trace().events).first(state.point().events)) {
      const auto* sync = std::get_if<trace::Sync>(&event.action);
      if (sync != nullptr && sync->error == 0) syncs.emplace(sync->began, *sync);
    }
  }

  // The flag of the write just before `next`, if that is a synchronous one. Its sync is then done.
  int take_write_flag(const trace::Action& action, EventId next) {
    const auto* write = std::get_if<trace::Write>(&action);
    for (auto [sync, end] = syncs.equal_range(next); write != nullptr && sync != end; ++sync) {
      const trace::SyncKind kind = sync->second.kind;
      if (kind != trace::SyncKind::kDsyncWrite && kind != trace::SyncKind::kSyncWrite) continue;
      syncs.erase(sync);
      return kind == trace::SyncKind::kSyncWrite ? RWF_SYNC : RWF_DSYNC;
    }
    return 0;
  }

  std::multimap<EventId, WriteBack> write_backs;
  // Those that return before the crash, by the event before which they begin.
  std::multimap<EventId, trace::Sync> syncs;
  std::optional<EventId> last_kept;  // that is on disk only after a commit
  EventId first_in_flight = sim::kNone<EventId>;
};

}  // namespace

std::vector<Image> steer(CrashDevice& device, const sim::StateClass& state, Tactic tactic) {
  using enum litmus::Operation::Kind;
  const trace::Trace& trace = state.effects().trace();
  LoggedDisk& disk = device.disk();
  const Fd top = device.mount_fresh();
  WorkloadDirectory background(top, {});
  Replayer replayer(trace, top);
  background.perform({.kind = kSyncfs});
  const std::size_t begin = disk.log().size();

  Course course(state);
  for (std::size_t i = 0; i < state.point().events; ++i) {
    throw_if_interrupted();
    const auto event = id_at<EventId>(i);
    if (event == course.first_in_flight) disk.hold_back(LoggedDisk::Hold::kEverything);
    for (auto [sync, end] = course.syncs.equal_range(event); sync != end; ++sync) {
      replayer.sync(sync->second);
    }
    replayer.change(event,
                    course.take_write_flag(trace.events[event].action, id_at<EventId>(i + 1)));
    for (auto [one, end] = course.write_backs.equal_range(event); one != end; ++one) {
      const auto& [file, range, is_kept] = one->second;
      if (is_kept || tactic.starts_lost_data) replayer.write_back(file, range, /*wait=*/is_kept);
    }
    if (tactic.commit == Tactic::Commit::kAfterLastKept && event == course.last_kept) {
      background.perform({.kind = kBackgroundCommit});
    }
  }
  disk.set_moment(1);
  if (tactic.commit == Tactic::Commit::kAtCrash) background.perform({.kind = kBackgroundCommit});
  const std::span<const LoggedDisk::Record> log = disk.log();
  disk.hold_back(LoggedDisk::Hold::kNothing);

  litmus::Random random(log.size());
  std::vector<Image> images = crash_images(log, begin, 1, random);
  std::erase_if(images, [](const Image& image) { return image.last == 0; });
  return images;
}

}  // namespace walcrash::conform
