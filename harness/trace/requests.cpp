#include "walcrash/trace/requests.h"

#include <algorithm>
#include <limits>

#include "walcrash/base/overloaded.h"

namespace walcrash::trace {
namespace {

constexpr EventId kNotCompleted{std::numeric_limits<std::uint32_t>::max()};

// What a call changes in a way that depends on its turn.
struct Footprint {
  EventId event{};
  InodeId file{};
  Range bytes{0, 0};
  std::vector<Entry> names;

  bool meets(const Footprint& other) const {
    return (file == other.file && !bytes.within(other.bytes).empty()) ||
           std::ranges::find_first_of(names, other.names) != names.end();
  }
};

Footprint footprint_of(EventId event, const Action& action) {
  const Overloaded of{[&](const Write& write) {
                        return Footprint{
                            event, write.inode, {write.offset, write.offset + write.data.size}};
                      },
                      [&](const Truncate& truncate) {
                        return Footprint{event, truncate.inode, {.begin = truncate.size}};
                      },
                      [&](const Allocate& one) {
                        return Footprint{event, one.inode, one.zeroes ? one.range : Range{0, 0}};
                      },
                      [&](const Rename& rename) {
                        return Footprint{.event = event, .names = {rename.from, rename.to}};
                      },
                      [&](const auto& other) {
                        if constexpr (requires { other.entry; })
                          return Footprint{.event = event, .names = {other.entry}};
                        return Footprint{event};
                      }};
  return std::visit(of, action);
}

}  // namespace

RequestOrder::RequestOrder(const Trace& trace)
    : trace_(&trace),
      completions_(trace.requests.size(), kNotCompleted),
      syncs_(trace.requests.size()) {
  for (std::size_t i = 0; trace.requests.size() > 1 && i < trace.events.size(); ++i) {
    const auto id = id_at<EventId>(i);
    const Event& event = trace.events[id];
    const auto* injected = std::get_if<Injected>(&event.action);
    const auto* sync = std::get_if<Sync>(&event.action);
    if (injected != nullptr && injected->kind == Injected::Kind::kCompleted)
      completions_[event.request] = id;
    if (sync != nullptr && sync->error == 0) syncs_[event.request].push_back(id);
  }
}

bool RequestOrder::is_done(EventId event, EventId began, RequestId request) const {
  const RequestId its = trace_->events[event].request;
  return its == RequestId{} || its == request || completions_[its] < began ||
         std::ranges::binary_search(trace_->requests[request].after, its);
}

std::vector<EventId> RequestOrder::syncs_before(RequestId request) const {
  std::vector<EventId> found;
  for (const RequestId earlier : trace_->requests[request].after) {
    std::ranges::copy(syncs_[earlier], std::back_inserter(found));
  }
  return found;
}

std::optional<std::pair<EventId, EventId>> RequestOrder::first_conflict() const {
  std::vector<Footprint> unfinished;
  for (std::size_t i = 0; trace_->requests.size() > 1 && i < trace_->events.size(); ++i) {
    const auto id = id_at<EventId>(i);
    const Event& event = trace_->events[id];
    std::erase_if(unfinished, [&](const Footprint& one) { return is_done(one.event, id); });
    Footprint now = footprint_of(id, event.action);
    for (const Footprint& one : unfinished) {
      if (one.meets(now) && !is_done(one.event, id, event.request)) return {{one.event, id}};
    }
    if (!now.bytes.empty() || !now.names.empty()) unfinished.push_back(std::move(now));
  }
  return std::nullopt;
}

}  // namespace walcrash::trace
