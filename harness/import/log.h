// The lines of a log, joined into calls.
#pragma once

#include <istream>
#include <string>
#include <vector>

#include "walcrash/import/logged_call.h"

namespace walcrash::import {

// How much of a read's data is kept, to hold against the starting directory.
constexpr std::size_t kReadSample = 256;

struct Log {
  std::vector<LoggedCall> calls;  // those that matter, by their first line
  bool unfiltered = false;        // it holds a call that no filter for files would let through
};

// Throws an Error that gives `name` and the line.
Log read_log(std::istream& input, const std::string& name);

}  // namespace walcrash::import
