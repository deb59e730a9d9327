// A trace in users' terms: its calls, its paths and its crash points.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "walcrash/result/result.h"
#include "walcrash/sim/effects/effects.h"
#include "walcrash/trace/tree.h"

namespace walcrash::findings {

// Applies the event if it bears on paths. The others are slow to apply.
void apply_names(trace::Tree& tree, const trace::Event& event);

// `before` has the names as they were before the event.
result::Call describe_call(const trace::Trace& trace, const trace::Tree& before, trace::EventId id);

class TraceDescription {
 public:
  explicit TraceDescription(const trace::Trace& trace);

  const result::Call& call(trace::EventId event) const { return (*calls_)[index_of(event)]; }
  std::shared_ptr<const std::vector<result::Call>> calls() const { return calls_; }
  // As in "call 7 (fsync .)".
  std::string cite(trace::EventId event) const;
  // The last path that it had. A temporary name, which may differ from run to run, is gone by then.
  const std::string& last_path(trace::InodeId inode) const { return last_paths_[inode]; }
  // Its path once `events` events had happened.
  std::string path_after(trace::InodeId inode, std::size_t events) const;
  // As in "before call 7 (fsync .) returns".
  std::string crash(const sim::Effects& effects, const sim::CrashPoint& point) const;

 private:
  const trace::Trace* trace_;
  std::shared_ptr<std::vector<result::Call>> calls_;
  Table<trace::InodeId, std::string> last_paths_;
};

// The windows among the first so many events. One that is still open then has no `until`.
std::vector<result::Window> windows_in(const trace::Trace& trace, std::size_t events);

// What the run did, and how it was recorded.
result::Scope scope_of(const trace::Trace& trace);

}  // namespace walcrash::findings
