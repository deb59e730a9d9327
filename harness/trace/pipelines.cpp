#include "walcrash/trace/pipelines.h"

#include <fmt/format.h>

#include "walcrash/trace/describe.h"

namespace walcrash::trace {

void Pipelines::reads(std::uint32_t pid, const std::string& file) {
  if (file.starts_with("pipe:")) inputs_[pid] = file;
}

void Pipelines::writes(std::uint32_t pid, const std::string& file) {
  if (file.starts_with("pipe:")) writers_[file].insert(pid);
}

void Pipelines::note_limit(Trace& trace) const {
  if (writers_.empty()) return;
  std::map<std::uint32_t, ProcessId> workers;
  std::set<std::uint32_t> filters;
  for (const Event& event : trace.events) {
    const std::uint32_t pid = trace.processes[event.process].pid;
    if (std::holds_alternative<Mark>(event.action)) filters.insert(pid);
    if (is_change(event.action) || std::holds_alternative<Sync>(event.action))
      workers[pid] = event.process;
  }
  std::erase_if(filters, [&](std::uint32_t pid) { return workers.contains(pid); });
  for (std::vector<std::uint32_t> waiting(filters.begin(), filters.end()); !waiting.empty();) {
    const auto input = inputs_.find(waiting.back());
    waiting.pop_back();
    if (input == inputs_.end() || !writers_.contains(input->second)) continue;
    for (const std::uint32_t writer : writers_.at(input->second)) {
      if (workers.contains(writer)) {
        trace.recording.limits.push_back(
            fmt::format("What {} prints goes through a pipeline, so its promises may have been "
                        "made earlier than they came out. Let it print to standard output itself.",
                        trace.processes[workers.at(writer)].name));
        return;
      }
      if (filters.insert(writer).second) waiting.push_back(writer);
    }
  }
}

}  // namespace walcrash::trace
