// Runs the built walcrash as a user would.
#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/base/text.h"
#include "walcrash/report/json.h"

namespace walcrash::test {

constexpr int kProved = 0;
constexpr int kViolation = 1;
constexpr int kError = 2;
constexpr int kBounded = 3;

// Replaces f safely.
constexpr std::string_view kSafeReplace = "echo new > t; sync t; mv t f; sync .";

struct Report : Outcome {
  report::Json json;  // null after an error

  const report::Json& results() const { return json.at("results"); }
  // The first finding of the first result that has one.
  const report::Json& finding() const;
  // The texts of that finding's lost calls, joined by "; ".
  std::string lost() const;
};

// A sandbox with the directory under test, d, in which f holds "old".
class Cli : public Sandbox {
 public:
  Cli() { must("mkdir d && echo old > d/f"); }

  // Runs `walcrash VERB --json ... ARGUMENTS`, and requires the exit code, a JSON verdict that
  // agrees with it, and an empty scratch folder.
  Report expect(int status, std::string_view verb, std::string_view arguments) const;
  // The same for `run --dir d OPTIONS`, with a shell script that runs in d as the workload.
  Report run(int status, std::string_view options, std::string_view script) const;
  // Records such a script into the file `trace`.
  void record(std::string_view script) const;

  bool exists(std::string_view name) const;
};

// The arguments from `--` on, for a shell script that runs in d.
std::string workload(std::string_view script);

}  // namespace walcrash::test
