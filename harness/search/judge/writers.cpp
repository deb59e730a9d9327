#include "walcrash/search/judge/writers.h"

#include <algorithm>
#include <map>

#include "walcrash/trace/describe.h"

namespace walcrash::search {
namespace {

using trace::EventId;
using Thread = std::pair<trace::ProcessId, std::uint32_t>;

// The event after the last of `events` that is before `end`, or the first of the trace.
EventId after_last(const std::vector<EventId>& events, std::size_t end) {
  const auto next = std::ranges::lower_bound(events, id_at<EventId>(end));
  return next == events.begin() ? EventId{} : id_at<EventId>(index_of(*std::prev(next)) + 1);
}

}  // namespace

Writers::Writers(const trace::Trace& trace) {
  std::map<Thread, Writer> printers;
  for (const trace::Event& event : trace.events) {
    if (std::holds_alternative<trace::Mark>(event.action)) printers[{event.process, event.thread}];
  }
  if (printers.size() < 2) return;

  for (std::size_t i = 0; i < trace.events.size(); ++i) {
    const auto id = id_at<EventId>(i);
    const trace::Event& event = trace.events[id];
    Thread thread{event.process, event.thread};
    if (std::holds_alternative<trace::Exit>(event.action)) {
      promises_of_all_.push_back(id);
    } else if (std::holds_alternative<trace::Mark>(event.action)) {
      auto& [marks, changes] = printers.at(thread);
      const EventId since = after_last(marks, i);
      // Lines that come together are one promise.
      const bool goes_on = since == id && !marks.empty();
      if (!goes_on && (changes.empty() || changes.back() < since)) promises_of_all_.push_back(id);
      marks.push_back(id);
    } else if (trace::is_change(event.action)) {
      while (!printers.contains(thread) && thread != Thread{}) {
        thread = {thread.second != 0 ? thread.first : trace.processes[thread.first].parent, 0};
      }
      if (printers.contains(thread)) printers.at(thread).changes.push_back(id);
    }
  }
  for (auto& [thread, writer] : printers) writers_.push_back(std::move(writer));
}

std::vector<std::vector<EventId>> Writers::unpromised(std::size_t begin, std::size_t end) const {
  std::vector<std::vector<EventId>> found;
  for (const auto& [marks, changes] : writers_) {
    if (index_of(marks.back()) < begin) continue;
    const EventId first = std::max(after_last(marks, begin), after_last(promises_of_all_, begin));
    std::vector<EventId> open(std::ranges::lower_bound(changes, first),
                              std::ranges::lower_bound(changes, id_at<EventId>(end)));
    if (!open.empty()) found.push_back(std::move(open));
  }
  return found;
}

std::map<EventId, EventId> Writers::deferred() const {
  std::map<EventId, EventId> promised_by;
  for (const auto& [marks, changes] : writers_) {
    for (const EventId change : changes) {
      const auto own = std::ranges::lower_bound(marks, change);
      if (own == marks.end()) break;
      const auto of_all = std::ranges::lower_bound(promises_of_all_, change);
      promised_by[change] = of_all == promises_of_all_.end() ? *own : std::min(*own, *of_all);
    }
  }
  return promised_by;
}

}  // namespace walcrash::search
