// Ways in which a fault could hide from the verdict.
#include "cli/fixture.h"

namespace walcrash::test {
namespace {

TEST_CASE("the repair of an accepted finding does not hide a fault that it would mend too") {
  const Cli cli;
  cli.record(": > b; : > c; : > cache; echo saved");
  const std::string cache = "trace --check 'test ! -s $WALCRASH_MARKS || test -e cache'";
  const std::string known =
      cache + " --accept " +
      cli.expect(kViolation, "check", cache).finding().at("fingerprint").get<std::string>();
  CHECK(cli.sh("walcrash check " + known).status == 0);
  const Report report = cli.expect(kViolation, "check",
                                   known + " --check 'test ! -s $WALCRASH_MARKS -o -e b -o -e c'");
  const auto& findings = report.results().at(0).at("violations");
  REQUIRE(findings.size() == 2);
  CHECK(findings[1].at("lost").size() == 2);
}

TEST_CASE("a search that stops at too many causes is not complete") {
  const Cli cli;
  cli.must("for a in g h i j k l m n; do for b in g h i j k l m; do echo $a$b; done; done > items");
  const Report report =
      cli.run(kViolation,
              "--keep-going --each items --check 'test $WALCRASH_EXITED = 0 -o -e $WALCRASH_ITEM'",
              "touch $(cat ../items)");
  CHECK(report.results().at(0).at("scope").at("limits").size() == 1);
}

TEST_CASE("an observer is compared with one that sees the same promises") {
  const Cli cli;
  cli.run(kViolation, "--observe 'cat f $(cat $WALCRASH_MARKS) 2>/dev/null; true'",
          "echo a > a; sync a; echo a; sync .");
  cli.run(kViolation, "--observe 'test $WALCRASH_EXITED = 0 || cat b 2>/dev/null; true'",
          "echo b > b; sync b");
  cli.run(kProved, "--observe 'cat $WALCRASH_MARKS f'",
          "for i in 1 2; do echo $i > t; sync t; mv t f; sync .; echo $i; done");
}

TEST_CASE("a checker may not follow a symlink to what the workload changed outside") {
  const Cli cli;
  cli.must("mkdir wal etc; touch wal/log etc/settings; ln -s $PWD/wal $PWD/etc d");
  cli.must("ln -s $PWD/wal/log d/log");
  const std::string script = fmt::format("echo one >> wal/log; {}", kSafeReplace);
  cli.record(script);
  for (const std::string_view path : {"wal/log", "log"}) {
    CHECK_THAT(cli.expect(kError, "check", fmt::format("trace --check 'cat f {}'", path)).err,
               Has("follows a symlink out of the crash state"));
  }
  CHECK_THAT(cli.expect(kProved, "check", "trace --check 'cat f etc/settings'").out,
             Has("wal is a symlink to") && !Has("etc is a symlink"));
  cli.run(kProved, "--ignore wal --ignore log --check 'cat f wal/log'", script);
}

TEST_CASE("what a checker leaves beside the state is gone for the next") {
  const Cli cli;
  cli.run(kViolation,
          "--jobs 1 --check 'cp -rT . ../copy; test $WALCRASH_EXITED = 0 -o -e ../copy/g'",
          ": > g");
}

TEST_CASE("a recovery that fails only while it is recorded is an error") {
  const Cli cli;
  CHECK_THAT(cli.run(kError, "--crashes 2 --check 'test -p /dev/stdout'", kSafeReplace).err,
             Has("while it was recorded"));
}

TEST_CASE("a server that reads the marks for the checker is an error") {
  const Cli cli;
  cli.record(fmt::format("{}; echo saved", kSafeReplace));
  const Outcome outcome = cli.sh(R"sh(
      mkfifo ask answer
      while read -r marks; do cat "$marks" >/dev/null; echo >&3; done <>ask 3<>answer &
      trap "kill $!" EXIT
      walcrash check trace --jobs 1 --check "echo \$WALCRASH_MARKS >$PWD/ask; read x <$PWD/answer")sh");
  CHECK(outcome.status == kError);
  CHECK_THAT(outcome.err, Has("the marks"));
}

TEST_CASE("an imported log has the marks and the warnings of a recording") {
  const Cli cli;
  cli.must("mkdir wal; ln -s $PWD/wal d/wal; cp -a d before");
  const std::string script =
      GENERATE(R"(echo new > d/f; printf saved; sync d/f; : > d/wal/log)",
               R"(echo new > d/f; printf "saved\r\n"; sync d/f; : > d/wal/log)");
  cli.must(fmt::format("strace -f -y -xx -s 65536 -o log sh -c '{}'", script));
  cli.must("walcrash import strace log --dir $PWD/d --before before -o trace");
  const Report report = cli.expect(
      kViolation, "check", "trace --check '! grep -qx saved $WALCRASH_MARKS || grep -qx new f'");
  CHECK_THAT(report.out, Has("wal is a symlink to"));
}

}  // namespace
}  // namespace walcrash::test
