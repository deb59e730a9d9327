#include "walcrash/audit/audit.h"

#include <algorithm>

#include "walcrash/audit/audited_trace.h"
#include "walcrash/base/stop.h"
#include "walcrash/findings/trace_description.h"

namespace walcrash::audit {
namespace {

std::vector<result::Call*> calls_in(Audit& audit) {
  std::vector<result::Call*> calls;
  for (Promise& promise : audit.open) {
    calls.push_back(&promise.call);
    for (InFlight& site : promise.in_flight) {
      calls.push_back(&site.calls.first);
      if (site.forced_by) calls.push_back(&*site.forced_by);
    }
  }
  for (SiteCalls& renames : audit.early_renames) calls.push_back(&renames.first);
  for (IdleSyncs& syncs : audit.idle_syncs) calls.push_back(&syncs.calls.first);
  return calls;
}

// Only those that are shown, since to describe a call takes longer than to audit it.
void describe_calls(const trace::Trace& trace, std::vector<result::Call*> calls) {
  std::ranges::sort(calls, {}, &result::Call::number);
  trace::Tree names(trace);
  std::size_t applied = 0;
  for (result::Call* call : calls) {
    for (; applied + 1 < call->number; ++applied)
      findings::apply_names(names, trace.events[id_at<EventId>(applied)]);
    *call = findings::describe_call(trace, names, id_at<EventId>(applied));
  }
}

}  // namespace

Audit audit(const sim::TracePtr& trace, const model::Model& model,
            const std::vector<std::string>& ignore) {
  const Stopwatch stopwatch;
  const AuditedTrace audited(trace, model, ignore);
  Audit found{.model = model.name,
              .calls = trace->events.size(),
              .early_renames = find_early_renames(audited),
              .idle_syncs = find_idle_syncs(audited),
              .ignored = trace->recording.ignored,
              .limits = trace->recording.limits,
              .warnings = trace->recording.warnings};
  find_open_promises(audited, found);
  describe_calls(*trace, calls_in(found));
  for (const std::string& glob : ignore) {
    if (std::ranges::count(found.ignored, glob) == 0) found.ignored.push_back(glob);
  }
  if (found.promises == 0)
    found.limits.emplace_back(
        "The trace has no mark and no successful exit, so it promises nothing.");
  found.seconds = stopwatch.seconds();
  return found;
}

}  // namespace walcrash::audit
