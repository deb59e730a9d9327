#include "walcrash/wal/verify/interleavings.h"

#include <algorithm>
#include <deque>

#include "walcrash/base/hash.h"
#include "walcrash/base/overloaded.h"

namespace walcrash::wal {
namespace {

using Objects = std::set<std::string, std::less<>>;

class Sharing {
 public:
  void add(const Choices& choices) {
    for (std::size_t actor = 0; actor < used_.size(); ++actor) {
      for (const std::string& object : choices.used.at(actor)) {
        if (used_.at(actor).insert(object).second && used_.at(1 - actor).contains(object)) {
          shared_.insert(object);
        }
      }
    }
  }

  bool concerns(const Choices::Point& point) const {
    return std::ranges::any_of(point.objects,
                               [&](const std::string& object) { return shared_.contains(object); });
  }

  std::size_t size() const { return shared_.size(); }

 private:
  std::array<Objects, 2> used_;
  Objects shared_;
};

// Queues `run`'s schedule with each further preemption that it could have.
void extend(const LogRun& run, const Sharing& sharing, std::deque<Schedule>& queue) {
  const std::vector<Choices::Point>& points = run.choices.points;
  for (auto at = run.schedule.empty() ? 0 : run.schedule.back() + 1; at < points.size(); ++at) {
    if (sharing.concerns(points[at])) queue.emplace_back(run.schedule).push_back(at);
  }
}

template <typename... Values>
std::uint64_t mixed(Values... values) {
  std::uint64_t hash = 0;
  ((hash = hash_mix(hash, static_cast<std::uint64_t>(values))), ...);
  return hash;
}

// Equal beginnings give equal ids to names, inodes and payloads, so the ids can stand for them.
std::uint64_t hash_of(const trace::Action& action) {
  using namespace trace;
  const auto entry = [](Entry e) { return mixed(e.directory, e.name); };
  const auto range = [](Range r) { return mixed(r.begin, r.end); };
  const Overloaded fields{
      [&](const Create& a) { return mixed(entry(a.entry), a.inode); },
      [&](const Link& a) { return mixed(entry(a.entry), a.inode); },
      [&](const Unlink& a) { return entry(a.entry); },
      [&](const Rename& a) { return mixed(entry(a.from), entry(a.to), a.exchange); },
      [&](const Write& a) { return mixed(a.inode, a.offset, a.data.offset, a.data.size); },
      [&](const Truncate& a) { return mixed(a.inode, a.size); },
      [&](const Allocate& a) { return mixed(a.inode, range(a.range), a.zeroes, a.grows); },
      [&](const SetPermissions& a) { return mixed(a.inode, a.permissions.mode); },
      [&](const trace::Sync& a) {
        return mixed(a.kind, a.inode, range(a.range), a.began, a.error);
      },
      [&](const Mark& a) { return mixed(a.text.offset, a.text.size); },
      [&](const Exit&) { return mixed(0); },
      [&](const Injected& a) { return mixed(a.text); },
  };
  return mixed(action.index(), std::visit(fields, action));
}

}  // namespace

void for_each_interleaving(Runner& runner, const trace::FaultPlan& faults, unsigned preemptions,
                           const std::function<bool(LogRun)>& visit) {
  Sharing sharing;
  std::set<Schedule> visited;
  // A later run may show that an object is shared which earlier ones passed over. Then start again.
  for (bool again = true; again;) {
    std::size_t known = 0;
    for (std::deque<Schedule> queue{{}}; !queue.empty(); queue.pop_front()) {
      const Schedule& schedule = queue.front();
      const bool is_new = visited.insert(schedule).second;
      const bool is_last = schedule.size() == preemptions;
      if (is_last && !is_new) continue;
      LogRun run = runner.record(schedule, faults);
      sharing.add(run.choices);
      if (schedule.empty()) known = sharing.size();
      if (!is_last) extend(run, sharing, queue);
      if (is_new && !visit(std::move(run))) return;
    }
    again = preemptions > 0 && sharing.size() > known;
  }
}

std::optional<std::size_t> Beginnings::add(const trace::Trace& trace) {
  std::uint64_t hash = 0;
  const bool is_first = hashes_.insert(hash).second;
  std::size_t shared = 0;
  for (const trace::Event& event : trace.events) {
    hash = hash_mix(hash_mix(hash, index_of(event.call)), hash_of(event.action));
    if (!hashes_.insert(hash).second) ++shared;
  }
  if (shared == trace.events.size() && !is_first) return std::nullopt;
  return shared;
}

}  // namespace walcrash::wal
