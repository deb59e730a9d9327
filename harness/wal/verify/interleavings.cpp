#include "walcrash/wal/verify/interleavings.h"

#include <algorithm>
#include <deque>

#include "walcrash/base/hash.h"
#include "walcrash/trace/codec.h"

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
    // Equal beginnings give equal ids to names, inodes and payloads, so the ids can stand for them.
    hash = hash_mix(hash_mix(hash, index_of(event.call)), trace::hash_of(event.action));
    if (!hashes_.insert(hash).second) ++shared;
  }
  if (shared == trace.events.size() && !is_first) return std::nullopt;
  return shared;
}

}  // namespace walcrash::wal
