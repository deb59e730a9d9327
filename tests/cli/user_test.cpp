// --user: root's commands run as another, and its files are still its own.
#include <unistd.h>

#include <iostream>

#include "cli/fixture.h"

namespace walcrash::test {
namespace {

constexpr std::string_view kIsNobody = R"sh(test "$(id -un) $USER" = "nobody nobody")sh";

bool may_change_user() {
  if (::geteuid() != 0) std::cout << "SKIPPED: only root can become another user\n";
  return ::geteuid() == 0;
}

TEST_CASE("with --user each command runs as that user, and root writes the reports") {
  if (!may_change_user()) return;
  const Cli cli;
  cli.must("chown -R nobody d; mkdir -m 700 own; chmod 700 \"$XDG_CACHE_HOME\"");
  const std::string options =
      fmt::format("--user nobody --server '{0} && sleep 600' --ready '{0}' ", kIsNobody);
  const std::string observer = fmt::format("--observe '{} && cat f' --jobs 2 ", kIsNobody);
  const std::string script = fmt::format("{} && echo $$ > t && sync t && mv t f", kIsNobody);
  const Report report = cli.run(kViolation, options + observer + "--html own/page", script);
  cli.must(report.finding().at("replay").get<std::string>());
  cli.must("walcrash record --dir d -o own/trace " + options + workload(script));
  CHECK(cli.expect(kViolation, "check", "own/trace " + options + observer).lost() ==
        "rename t to f");
  CHECK(cli.sh("walcrash audit --dir d -o own/audited " + options + workload(script)).status == 1);
  CHECK(cli.must("stat -c %U own/page own/trace own/audited d/f") == "root\nroot\nroot\nnobody\n");
}

TEST_CASE("each scenario of a suite has its own user") {
  if (!may_change_user()) return;
  const Cli cli;
  cli.write("s.toml", R"toml([defaults]
      setup = "id -un > f"
      workload = "id -un > t; sync t; mv t f"
      [[scenario]]
      name = "a"
      user = "nobody"
      check = 'grep nobody f && id -un | grep nobody'
      faults = "each"
      workload = "id -un > t && sync t && mv t f"
      [[scenario]]
      name = "b"
      check = 'grep root f')toml");
  cli.expect(kProved, "suite", "s.toml");
  CHECK_THAT(cli.sh("walcrash suite s.toml --only b --user nobody").out,
             Has("rejects the starting directory"));
}

TEST_CASE("a user whom walcrash cannot become is an error") {
  CHECK_THAT(Cli().run(kError, "--user no-such-user --check 'cat f'", kSafeReplace).err,
             Has(::geteuid() == 0 ? "there is no user 'no-such-user'" : "only root can"));
}

}  // namespace
}  // namespace walcrash::test
