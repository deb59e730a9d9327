#include "walcrash/record/stragglers.h"

#include <set>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"

namespace walcrash::record {
namespace {

// Whether it will go on by itself: it computes, or sleeps. A server waits to be asked.
bool will_go_on(const tracer::Tracee& tracee) {
  // "running", or the call's number and its arguments.
  const std::string now = tracer::read_proc(tracee.proc("syscall"));
  const std::vector<std::string_view> words = split(now, ' ');
  const tracer::Call* call = tracer::find_call(parse_count(words[0]).value_or(UINT64_MAX));
  if (call == nullptr || words.size() < 3) return now.starts_with("running");
  // To wait for no descriptor is to sleep.
  return call->name.ends_with("nanosleep") || (call->name.ends_with("poll") && words[2] == "0x0") ||
         (call->name.find("select") != std::string_view::npos && words[1] == "0x0");
}

}  // namespace

bool Stragglers::cut_off(Recorder& recorder) {
  trace::Trace& trace = recorder.writer.trace();
  if (trace.events.size() != events_ || !recorder.syncing.empty() || !recorder.delayed.empty()) {
    idle_ = Deadline::after(kIdleSeconds);
  }
  events_ = trace.events.size();
  if (!idle_.or_sooner(longest_).passed() || recorder.tracer.tracees().empty()) return false;

  std::set<std::string> names;
  bool busy = !idle_.passed();
  for (const tracer::Tracee& tracee : recorder.tracer.tracees()) {
    names.insert(tracee.name());
    busy = busy || will_go_on(tracee);
  }
  recorder.tracer.kill_all();
  // Nothing follows a sleep for which nobody waits.
  if (busy && names != std::set<std::string>{"sleep"}) {
    trace.recording.limits.push_back(fmt::format(
        "The workload left processes that were still at work when they were killed: {}. Wait for "
        "them, or stop them, in the workload.",
        fmt::join(names, ", ")));
  } else {
    trace.recording.warnings.push_back(fmt::format(
        "The workload left idle processes, which were killed: {}.", fmt::join(names, ", ")));
  }
  return true;
}

}  // namespace walcrash::record
