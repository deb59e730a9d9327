// The workload's standard output, whose lines are the marks.
#pragma once

#include <string>

#include "walcrash/record/trace_writer.h"

namespace walcrash::record {

// It is a pipe, so it does not matter by which call a line gets there. The recorder drains it
// before it logs anything else, which puts each mark ahead of all that came after it.
class Output {
 public:
  explicit Output(trace::Builder& builder);

  // For the workload. We keep it open too, so the pipe has no end to wait for.
  int write_end() const { return write_end_.get(); }
  bool is(const tracer::Handle& file) const { return file && file.id() == id_; }

  // Who is about to write to it.
  void expect(const trace::Origin& origin) { printer_ = origin; }
  void drain();

 private:
  trace::Builder& builder_;
  Fd read_end_;
  Fd write_end_;
  tracer::FileId id_;
  std::string buffer_;
  trace::Origin printer_;
};

}  // namespace walcrash::record
