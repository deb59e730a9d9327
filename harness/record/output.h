// The workload's standard output, whose lines are the marks.
#pragma once

#include <string>
#include <vector>

#include "walcrash/record/trace_writer.h"

namespace walcrash::record {

// It is a raw terminal, to which programs print each line at once, where they would keep it in a
// buffer for a pipe. The recorder drains it before it logs anything else, which puts each mark
// ahead of all that came after it, by whatever call it got there.
class Output {
 public:
  explicit Output(trace::Builder& builder);

  // For the workload. We keep it open too, so the terminal never hangs up.
  int terminal() const { return terminal_.fd.get(); }
  bool is(const tracer::Handle& file) const { return file && file.id() == terminal_.id(); }
  // What tells programs to use no pager and no colour on it, and then `given`.
  static std::vector<std::string> environment(const std::vector<std::string>& given);

  // Who is about to write to it.
  void expect(const trace::Origin& origin) { printer_ = origin; }
  void drain();

 private:
  trace::Builder& builder_;
  Fd master_;
  tracer::Handle terminal_;
  trace::Origin printer_;
};

}  // namespace walcrash::record
