#include "walcrash/record/stragglers.h"

#include <set>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"

namespace walcrash::record {
namespace {

// Whether it will go on by itself: it computes, or sleeps. A server waits to be asked.
bool will_go_on(const tracer::Tracee& tracee) {
  const std::string now = tracer::read_proc(tracee.proc("syscall"));
  const tracer::Call* call =
      tracer::find_call(parse_count(now.substr(0, now.find(' '))).value_or(UINT64_MAX));
  return now.starts_with("running") || (call != nullptr && call->name.ends_with("nanosleep"));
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
