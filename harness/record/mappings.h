// Shared mappings of followed files. A store through one makes no call, so it can only be sampled.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "walcrash/record/trace_writer.h"
#include "walcrash/tracer/tracer.h"

namespace walcrash::record {

class Mappings {
 public:
  struct Part {
    trace::InodeId inode{};
    trace::Range range;  // of the file
  };

  Mappings(TraceWriter& writer, const tracer::Tracer& tracer) : writer_(writer), tracer_(tracer) {}

  bool empty() const { return files_.empty(); }

  // The tracee has just mapped, at `address`, a file that it has open for writing.
  void add(const tracer::Tracee& tracee, std::uint64_t address, const tracer::Handle& file,
           const trace::Origin& origin);
  // Starts to sample the files that these addresses can now change, and notes the limit.
  void watch(const tracer::Tracee& tracee, trace::Range addresses, const trace::Origin& origin);
  // What these addresses show of the files, where an msync would write it back.
  std::vector<Part> parts(const tracer::Tracee& tracee, trace::Range addresses) const;

  // Logs the stores since the last sample.
  void sample();
  // The same, if the files are small enough to be compared at every write.
  void sample_if_cheap();

 private:
  struct File {
    trace::InodeId inode{};
    Fd reader;
    std::optional<trace::Origin> origin;  // once a mapping is writable
  };

  std::set<tracer::FileId> no_longer_mapped() const;

  TraceWriter& writer_;
  const tracer::Tracer& tracer_;
  std::map<tracer::FileId, File> files_;  // by the numbers that /proc/PID/maps shows
  std::set<trace::InodeId> noted_;
};

}  // namespace walcrash::record
