#include "walcrash/scenario/races.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "walcrash/base/overloaded.h"
#include "walcrash/base/text.h"
#include "walcrash/trace/describe.h"
#include "walcrash/trace/tree.h"

namespace walcrash::scenario {
namespace {

using trace::EventId;
using trace::InodeId;
using trace::ProcessId;

// A delay must outlast the other process's way to its next promise, yet a site that is passed a
// thousand times must not take all day.
constexpr std::uint64_t kMillisecondsForEachRun = 20'000;
constexpr std::uint64_t kLongestDelay = 1500;
constexpr std::uint64_t kShortestDelay = 50;

// An inode's newest name, and the syncs that may be what makes it durable: that of the directory,
// and before it those of the inode, which is enough on some filesystems.
struct Window {
  ProcessId namer{};
  InodeId directory{};
  std::vector<EventId> syncs;
  // Won the race to the file, though their promises may still have come after the sync.
  std::set<ProcessId> early_writers;
  bool open = true;
};

// Finds the syncs that a writer could have overtaken.
class Scan {
 public:
  explicit Scan(const trace::Trace& trace) : trace_(&trace), tree_(trace) {
    for (std::size_t i = 0; i < trace.events.size(); ++i) step(id_at<EventId>(i));
  }

  const std::set<EventId>& overtaken() const { return overtaken_; }

 private:
  void step(EventId id) {
    const trace::Event& event = trace_->events[id];
    const ProcessId process = event.process;
    tree_.apply(event.action);
    std::visit(Overloaded{
                   [&](const trace::Create& create) { named(create.entry, process); },
                   [&](const trace::Link& link) { named(link.entry, process); },
                   [&](const trace::Rename& rename) {
                     named(rename.to, process);
                     if (rename.exchange) named(rename.from, process);
                   },
                   [&](const trace::Write& write) { written(write.inode, process); },
                   [&](const trace::Sync& sync) { synced(sync, id); },
                   [](const auto&) {},
               },
               event.action);
  }

  void named(trace::Entry entry, ProcessId process) {
    written(entry.directory, process);
    const std::optional<InodeId> inode = tree_.lookup(entry);
    if (!inode) return;
    windows_[*inode] = {.namer = process, .directory = entry.directory};
    waiting_[entry.directory].insert(*inode);
  }

  // The data hangs on the name of every directory above it too.
  void written(InodeId inode, ProcessId writer) {
    while (!tree_.node(inode).names.empty()) {
      relied_on(inode, writer);
      inode = tree_.node(inode).names.front().directory;
    }
  }

  void relied_on(InodeId inode, ProcessId writer) {
    const auto found = windows_.find(inode);
    if (found == windows_.end()) return;
    Window& window = found->second;
    for (const EventId sync : window.syncs) suspect(sync, writer);
    if (window.open && writer != window.namer) window.early_writers.insert(writer);
  }

  void synced(const trace::Sync& sync, EventId id) {
    if (sync.kind == trace::SyncKind::kSyncfs) {
      while (!waiting_.empty()) close(waiting_.begin()->first, id);
    } else if (sync.kind == trace::SyncKind::kFsync || sync.kind == trace::SyncKind::kFdatasync) {
      const auto own = windows_.find(sync.inode);
      if (own != windows_.end() && own->second.open && own->second.syncs.empty()) {
        join(sync.inode, id);
      }
      close(sync.inode, id);
    }
  }

  void close(InodeId directory, EventId sync) {
    for (const InodeId inode : waiting_[directory]) {
      if (windows_[inode].directory != directory) continue;  // it has moved on
      join(inode, sync);
      windows_[inode].open = false;
    }
    waiting_.erase(directory);
  }

  void join(InodeId inode, EventId sync) {
    windows_[inode].syncs.push_back(sync);
    for (const ProcessId writer : windows_[inode].early_writers) suspect(sync, writer);
  }

  void suspect(EventId sync, ProcessId writer) {
    if (trace_->events[sync].process != writer) overtaken_.insert(sync);
  }

  const trace::Trace* trace_;
  trace::Tree tree_;
  std::map<InodeId, Window> windows_;
  std::map<InodeId, std::set<InodeId>> waiting_;  // by directory: inodes with an open window
  std::set<EventId> overtaken_;
};

// The next run may number its files differently.
std::string glob_for(const std::string& path) {
  std::string glob = mask_numbers(literal_glob(path));
  std::ranges::replace(glob, '#', '*');
  return glob;
}

// The syncs that a delay would hold back, in order.
std::vector<EventId> matching(const trace::Fault& delay, const trace::Trace& trace,
                              const Table<EventId, trace::Description>& calls) {
  std::vector<EventId> syncs;
  for (std::size_t i = 0; i < trace.events.size(); ++i) {
    const auto id = id_at<EventId>(i);
    const auto* sync = std::get_if<trace::Sync>(&trace.events[id].action);
    if (sync == nullptr || sync->kind == trace::SyncKind::kDsyncWrite ||
        sync->kind == trace::SyncKind::kSyncWrite) {
      continue;
    }
    if ((delay.site == 0 || trace.sites[trace.events[id].site].key == delay.site) &&
        glob_matches(delay.glob, calls[id].path)) {
      syncs.push_back(id);
    }
  }
  return syncs;
}

// Whether `later` is another process's sync of the same file as `sync`.
bool follows_on(const trace::Trace& trace, EventId sync, EventId later) {
  const auto inode = [&](EventId id) {
    return std::get<trace::Sync>(trace.events[id].action).inode;
  };
  return later > sync && inode(later) == inode(sync) &&
         trace.inodes[inode(sync)].type == trace::FileType::kFile &&
         trace.events[later].process != trace.events[sync].process;
}

}  // namespace

std::vector<trace::Fault> race_delays(const trace::Trace& trace) {
  const Table<EventId, trace::Description> calls = trace::describe_all(trace);
  const Scan scan(trace);
  std::vector<trace::Fault> delays;
  std::set<std::pair<std::uint64_t, std::string>> seen;
  for (const EventId sync : scan.overtaken()) {
    trace::Fault delay{.kind = trace::Fault::Kind::kDelay,
                       .family = trace::Family::kFsync,
                       .glob = glob_for(calls[sync].path),
                       .nth = 0,
                       .site = trace.sites[trace.events[sync].site].key};
    if (!seen.emplace(delay.site, delay.glob).second) continue;

    std::vector<EventId> held = matching(delay, trace, calls);
    // Where the site is unknown or shared, the writer's own sync would be held back just as long,
    // and never overtake. Then this one call is delayed.
    const bool alone =
        std::ranges::any_of(held, [&](EventId later) { return follows_on(trace, sync, later); });
    if (alone) {
      delay.nth = static_cast<std::uint64_t>(std::ranges::find(held, sync) - held.begin()) + 1;
      held = {sync};
    }
    const std::uint64_t share = kMillisecondsForEachRun / std::max<std::size_t>(held.size(), 1);
    delay.amount = std::clamp(share, kShortestDelay, kLongestDelay);
    delay.shown = fmt::format("a delay of {} ms at {}call {} ({})", delay.amount,
                              alone ? "" : "the site of ", index_of(sync) + 1, calls[sync].text);
    delays.push_back(delay);
  }
  return delays;
}

}  // namespace walcrash::scenario
