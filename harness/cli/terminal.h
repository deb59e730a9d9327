// Standard output and standard error.
#pragma once

#include <string_view>

#include "walcrash/base/stop.h"
#include "walcrash/explore/prover.h"
#include "walcrash/report/style.h"

namespace walcrash::cli {

// Writes to standard output at once. If nobody reads it any more, the text is dropped, so that the
// output files and the exit code still come. Throws Error if it cannot be written otherwise.
void print(std::string_view text);

// Writes "walcrash: MESSAGE" to standard error, escaped line by line.
void complain(std::string_view message);

// The same for the limits and the warnings of a trace that was just made.
void complain_of(const trace::Recording& recording);

// With colour if standard output is a terminal that wants it.
report::TextStyle style();

// One line on standard error that is drawn over and over, if that is a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  // One thread at a time; most calls draw nothing.
  void show(const explore::Progress& progress);
  void show(std::string_view text);
  // Call it before printing anything else.
  void clear();

 private:
  bool due() const { return enabled_ && next_.passed(); }

  bool enabled_;
  bool visible_ = false;
  Deadline next_;
};

}  // namespace walcrash::cli
