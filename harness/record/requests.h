// Puts the tracer's asynchronous requests into the trace.
#pragma once

#include <map>

#include "walcrash/record/trace_writer.h"
#include "walcrash/tracer/tracer.h"

namespace walcrash::record {

class Requests {
 public:
  Requests(TraceWriter& writer, tracer::Tracer& tracer) : writer_(&writer), tracer_(&tracer) {}

  // Its number in the trace, which it gets when first asked for.
  trace::RequestId id_of(const tracer::AsyncRequest& request);
  // Before each stop is handled.
  void log_completions();
  // For a request that makes a promise, which nobody can see before it runs.
  void complete_those_before(const tracer::AsyncRequest& request);
  // For a write whose place depends on its turn, at the end of the file or the descriptor's
  // position.
  void note_unplaced(const tracer::AsyncRequest& request, trace::InodeId file);
  // At the end: adds what the order of requests leaves open to the limits.
  void finish();

 private:
  void complete(std::uint32_t id);

  TraceWriter* writer_;
  tracer::Tracer* tracer_;
  std::map<std::uint32_t, trace::RequestId> incomplete_;  // by the tracer's id
  std::map<trace::InodeId, std::uint32_t> last_unplaced_;
  std::optional<std::string> unordered_;  // a file with two such writes at once
};

}  // namespace walcrash::record
