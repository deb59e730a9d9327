// Makes a trace from a log of strace. docs/importing.md says what a log cannot tell.
#pragma once

#include <functional>
#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/trace/trace.h"

namespace walcrash::import {

struct Options {
  std::string log_name;   // for errors
  std::string directory;  // as the log names it: absolute, or from where the program began
  std::vector<std::string> ignore;  // globs
  // Given the directory's absolute path in the log, returns its contents after the run, as a trace
  // without events; or nothing, if they are not at hand.
  std::function<std::optional<trace::Trace>(const std::string&)> after;
};

// `start` is the directory's starting contents, as a trace without events. Throws an Error that
// gives the line, for a log that is incomplete, does not fit `start` or `after`, or leaves open
// what happened.
trace::Trace from_strace(std::istream& log, trace::Trace start, const Options& options);

}  // namespace walcrash::import
