// Which process makes a call, and from which place in its code.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "walcrash/record/sites/binary.h"
#include "walcrash/record/trace_writer.h"
#include "walcrash/tracer/tracee.h"

namespace walcrash::record {

// A site is the innermost few frames of the stack, each as a file and an offset in it. So it does
// not depend on where the files are loaded, and the callers of a shared wrapper differ.
class Origins {
 public:
  explicit Origins(trace::Trace& trace) : trace_(trace) {}

  // The tracee must be held at the call. Adds to the trace's processes and sites.
  trace::Origin of(const tracer::Tracee& tracee, const tracer::Invocation& call);
  // The process has ended, or runs another program.
  void forget(pid_t pid, bool has_ended);
  // Fills in Site::source. It is left to the end, since debug information is slow to read.
  void add_sources();

 private:
  struct Frame {
    Binary* binary = nullptr;
    std::uint64_t offset = 0;
  };

  struct Code {
    std::uint64_t begin = 0;
    Frame start;
  };

  struct Process {
    trace::ProcessId id{};
    std::map<std::uint64_t, Code> code;  // by its end
    std::set<std::uint64_t> strays;      // addresses that were looked for in vain
  };

  // Adds it to the trace after its ancestors, unless it is there.
  Process& process_of(pid_t pid);
  Frame locate(const tracer::Tracee& tracee, Process& process, std::uint64_t address);
  std::vector<Frame> unwind(const tracer::Tracee& tracee, Process& process,
                            const tracer::Invocation& call);

  trace::Trace& trace_;
  std::unordered_map<pid_t, Process> processes_;
  std::unordered_map<pid_t, trace::ProcessId> before_exec_;
  std::map<std::string, Binary> binaries_;
  std::unordered_map<std::uint64_t, trace::SiteId> sites_;  // by key
  std::map<trace::SiteId, std::vector<Frame>> frames_;
};

}  // namespace walcrash::record
