// A small directory d, and workloads recorded on it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/record/record.h"

namespace walcrash::test {

class Workload : public Sandbox {
 public:
  Workload();

  // Records `script` under sh, with `options`; `calls` is on its PATH.
  trace::Trace record(const std::string& script);
  // Its events, as in "write f (3 bytes at 0); fsync f; successful exit".
  std::string events(const std::string& script);
  // The same for `calls FORM`, without the last mark and the exit.
  std::string events_of(const std::string& form);

  record::Options options;
  record::Recorded recorded;
};

std::string listing(const trace::Trace& trace);

// Whether this machine has what `calls FORM` needs. If not, it says so.
bool supported(const std::string& form);

}  // namespace walcrash::test
