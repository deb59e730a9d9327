// The workload's standard output, whose lines are the marks.
#pragma once

#include <string>

#include "walcrash/record/journal.h"
#include "walcrash/trace/marks.h"

namespace walcrash::record {

// It is a pipe, so it does not matter by which call a line gets there. The recorder drains it
// before it logs anything else, which puts each mark ahead of all that came after it.
class Output {
 public:
  explicit Output(trace::Trace& trace);

  // For the workload. We keep it open too, so the pipe has no end to wait for.
  int write_end() const { return write_end_.get(); }
  bool is(const tracer::Handle& file) const { return file && file.id() == id_; }

  // Who is about to write to it.
  void expect(const Origin& origin) { writer_ = origin; }
  void drain();
  void finish();

 private:
  trace::MarkWriter marks_;
  Fd read_end_;
  Fd write_end_;
  tracer::FileId id_;
  std::string buffer_;
  Origin writer_;
};

}  // namespace walcrash::record
