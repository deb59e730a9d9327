// The user's files come to no harm.
#include <iostream>

#include "cli/fixture.h"

namespace walcrash::test {
namespace {

TEST_CASE("an ignored name of a file that changes stays as it was") {
  const Cli cli;
  cli.must("ln d/f d/f.bak");
  cli.run(kProved, "--ignore '*.bak' --check 'cat f; grep -qx old f.bak'", "echo new > f");
}

TEST_CASE("no output overwrites an input, or another output") {
  const Cli cli;
  cli.must("echo kept > x");
  for (const std::string_view command :
       {"suite x --json ./x", "import strace x --dir d --before d -o x",
        "run --dir d --check true --each x --html x -- true", "check x --check true --junit x",
        "run --dir d --check true -o y --json ./y -- true"}) {
    const Outcome outcome = cli.sh(fmt::format("walcrash {}", command));
    CHECK(outcome.status == kError);
    CHECK_THAT(outcome.err, Has("would overwrite"));
  }
  CHECK(cli.read("x") == "kept\n");
}

TEST_CASE("cleaning up spares what a checker has left mounted") {
  const Cli cli;
  cli.must("mkdir tools; touch tools/keep");
  if (cli.sh("unshare -rm mount --bind tools tools").status != 0) {
    std::cout << "SKIPPED: a private mount needs user namespaces\n";
    return;
  }
  cli.record(kSafeReplace);
  cli.must("unshare -rm walcrash check trace --check \"mkdir m && mount --bind $PWD/tools m\"");
  CHECK(cli.exists("tools/keep"));
}

}  // namespace
}  // namespace walcrash::test
