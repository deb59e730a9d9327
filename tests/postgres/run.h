// Running `walcrash postgres` on the real server. $WALCRASH_TEST_POSTGRES names another bin folder
// than the default.
#pragma once

#include <string>

#include <fmt/format.h>

#include "support/catch.h"
#include "support/sandbox.h"

namespace walcrash::test {

inline std::string postgres(std::string_view options) {
  const bool has_build = options.find("--bin") != std::string_view::npos;
  return fmt::format(
      "walcrash postgres {} {}",
      has_build ? "" : R"(${WALCRASH_TEST_POSTGRES:+--bin "$WALCRASH_TEST_POSTGRES"})", options);
}

// Leaves the report in out.json, and returns the text.
inline std::string run_postgres(const Sandbox& box, const std::string& options, int status) {
  const Outcome outcome = box.sh(postgres(options + " --json out.json"));
  INFO(options << "\n" << outcome.out << outcome.err);
  REQUIRE(outcome.status == status);
  CHECK(box.must("ls -A \"$TMPDIR\"").empty());
  return outcome.out + outcome.err;
}

// What a jq filter makes of out.json, a value a line.
inline std::string reported(const Sandbox& box, std::string_view filter) {
  return box.must(fmt::format("jq -r '{}' out.json", filter));
}

// The pages of the known faults that were found, and "new" for any other finding.
inline std::string faults_found(const Sandbox& box) {
  return reported(box, R"jq([.results[].violations[] | .accepted // "new"
      | sub(".*docs/upstream/(?<page>.*)[.]md"; "\(.page)")] | unique | join(" "))jq");
}

}  // namespace walcrash::test
