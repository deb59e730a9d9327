#include "walcrash/findings/trace_description.h"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include "walcrash/base/text.h"
#include "walcrash/base/version.h"
#include "walcrash/trace/describe.h"

namespace walcrash::findings {
namespace {

template <typename Action>
bool is(const trace::Event& event) {
  return std::holds_alternative<Action>(event.action);
}

}  // namespace

void apply_names(trace::Tree& tree, const trace::Event& event) {
  if (is<trace::Create>(event) || is<trace::Link>(event) || is<trace::Unlink>(event) ||
      is<trace::Rename>(event)) {
    tree.apply(event.action);
  }
}

result::Call describe_call(const trace::Trace& trace, const trace::Tree& before,
                           trace::EventId id) {
  const trace::Event& event = trace.events[id];
  trace::Description description = trace::describe(trace, before, event);
  return {.number = index_of(id) + 1,
          .name = trace.names[event.call],
          .kind = std::string(description.kind),
          .path = std::move(description.path),
          .text = std::move(description.text),
          .process = trace::process_label(trace.processes[event.process]),
          .source = trace.sites[event.site].source};
}

TraceDescription::TraceDescription(const trace::Trace& trace)
    : trace_(&trace), calls_(std::make_shared<std::vector<result::Call>>()) {
  trace::Tree tree(trace);
  calls_->reserve(trace.events.size());
  for (const trace::Event& event : trace.events) {
    calls_->push_back(describe_call(trace, tree, id_at<trace::EventId>(calls_->size())));
    apply_names(tree, event);
  }
  while (last_paths_.size() < trace.inodes.size())
    last_paths_.add(tree.path(last_paths_.next_id()));
}

std::string TraceDescription::cite(trace::EventId event) const {
  return fmt::format("call {} ({})", call(event).number, call(event).text);
}

std::string TraceDescription::path_after(trace::InodeId inode, std::size_t events) const {
  trace::Tree tree(*trace_);
  for (const trace::Event& event : std::span(trace_->events).first(events)) {
    apply_names(tree, event);
  }
  return tree.path(inode);
}

std::string TraceDescription::crash(const sim::Effects& effects,
                                    const sim::CrashPoint& point) const {
  const auto next = id_at<trace::EventId>(point.events);
  if (point.events > 0 &&
      std::ranges::count(effects.variant.added, point.events, &sim::AddedSync::events) > 0) {
    return "after " + cite(id_at<trace::EventId>(point.events - 1));
  }
  if (!trace_->events.has(next)) {
    return point.exited() ? "after the workload has exited" : "after the last call";
  }
  const trace::Event& event = trace_->events[next];
  if (is<trace::Exit>(event)) return "just before the workload exits";
  if (is<trace::Sync>(event)) return fmt::format("before {} returns", cite(next));
  return "just before " + cite(next);
}

std::vector<result::Window> windows_in(const trace::Trace& trace, std::size_t events) {
  using Kind = trace::Injected::Kind;
  std::vector<result::Window> windows;
  if (std::ranges::none_of(trace.events, is<trace::Injected>)) return windows;
  trace::Tree tree(trace);
  bool is_open = false;
  for (std::size_t i = 0; i < events; ++i) {
    const auto id = id_at<trace::EventId>(i);
    const auto* injected = std::get_if<trace::Injected>(&trace.events[id].action);
    const Kind kind = injected != nullptr ? injected->kind : Kind::kFault;
    if (kind == Kind::kHeld) {
      windows.push_back({describe_call(trace, tree, id)});
      windows.back().held.text = trace.names[injected->text];
      is_open = true;
    } else if (is_open && kind == Kind::kLetGo) {
      windows.back().until = trace.names[injected->text];
      is_open = false;
    } else if (is_open && ++windows.back().calls_inside <= result::Window::kMostListed) {
      windows.back().inside.push_back(describe_call(trace, tree, id));
    }
    apply_names(tree, trace.events[id]);
  }
  return windows;
}

result::Scope scope_of(const trace::Trace& trace) {
  const trace::Recording& recording = trace.recording;
  result::Scope scope{.calls = trace.events.size(),
                      .ignored = recording.ignored,
                      .faults = recording.faults,
                      .windows = windows_in(trace, trace.events.size()),
                      .notes = recording.notes,
                      .warnings = recording.warnings,
                      .tested = result::Tested{std::string(version())}};
  if (!recording.others.empty()) {
    std::string names = ".";
    for (const trace::OtherDirectory& other : recording.others) names += ", " + other.name;
    scope.notes.push_back(fmt::format(
        "Each directory ({}) is a filesystem of its own, with no order between them.", names));
  }
  for (const std::string& limit : recording.limits) scope.limits.push_back({.text = limit});
  std::map<std::tuple<std::string, std::string_view, std::string>, std::size_t> rows;
  trace::Tree tree(trace);
  for (const trace::Event& event : trace.events) {
    scope.marks += is<trace::Mark>(event) ? 1 : 0;
    scope.syncs += is<trace::Sync>(event) ? 1 : 0;
    if (!trace::is_change(event.action) && !is<trace::Sync>(event)) continue;
    const trace::Description what = trace::describe(trace, tree, event);
    const std::string& process = trace.processes[event.process].name;
    const auto [row, added] =
        rows.try_emplace({process, what.kind, mask_numbers(what.path)}, scope.activity.size());
    if (added) scope.activity.push_back({process, std::string(what.kind), what.path});
    result::Activity& activity = scope.activity[row->second];
    if (activity.path != what.path) activity.path = std::get<2>(row->first);
    ++activity.count;
    apply_names(tree, event);
  }
  return scope;
}

}  // namespace walcrash::findings
