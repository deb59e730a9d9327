// Where an observer takes its truth from, and searches that could not have failed.
#include "cli/fixture.h"

namespace walcrash::test {
namespace {

TEST_CASE("a check or an item that finds no file and reads no change is an error") {
  const Cli cli;
  cli.must("echo kept > d/g; printf 'f\\nh\\n' > items");
  cli.record(kSafeReplace);
  for (const std::string_view options :
       {"--observe 'cat d/f | cksum'", "--check 'cat f' --check true", "--check true --shard 2/2",
        "--each items --observe 'cat $WALCRASH_ITEM; true'", "--check true --cover plug"}) {
    CHECK_THAT(cli.expect(kError, "check", fmt::format("trace {}", options)).err,
               Has("could not have failed"));
  }
  cli.expect(kProved, "check", "trace --check 'grep -q kept g'");
}

TEST_CASE("an observer that sees a change only after the last mark is an error") {
  const Cli cli;
  CHECK_THAT(cli.run(kError, "--observe 'cat f'", fmt::format("echo saved; {}", kSafeReplace)).err,
             Has("a change at none of the marks"));
  cli.must("echo old > d/f");
  cli.run(kProved, "--observe 'cat f'", fmt::format("echo begun; {}; echo saved", kSafeReplace));
}

TEST_CASE("an observer gives no proof where marks run ahead of a flush now and then") {
  const std::string start =
      "flush() { echo $1 > t; sync t; mv t f; sync .; }; flush 1; echo saved 1; ";
  CHECK_THAT(
      Cli().run(kBounded, "--observe 'cat f'", start + "echo saved 2; echo saved 3; flush 3").out,
      Has("before their work is written"));
  Cli().run(kProved, "--observe 'cat f'", start + "flush 3; echo saved 2; echo saved 3");
  Cli().run(kProved, "--observe 'cat f'", start + "flush 2; echo saved 2; echo closing; flush 3");
}

TEST_CASE("a second crash of a recovery that never writes is an error") {
  const Cli cli;
  cli.record(kSafeReplace);
  for (const std::string_view more : {"", "--shard 1/2", "--cover edges"}) {
    CHECK_THAT(
        cli.expect(kError, "check", fmt::format("trace --crashes 2 --check 'cat f' {}", more)).err,
        Has("no recovery changed"));
  }
  cli.expect(kProved, "check", "trace --crashes 2 --check 'rm -f t; cat f'");
}

TEST_CASE("under a fault, an observer's truth is that of the undisturbed run") {
  const std::string options = GENERATE("--faults each", "--fail write:t:ENOSPC");
  const Report report = Cli().run(kViolation, "--observe 'cat f' " + options,
                                  "echo new > t; sync t && mv t f && sync . && echo saved");
  CHECK(report.finding().at("expected").back() == "new\n");
  Cli().run(
      kProved, "--observe 'cat f' " + options,
      "echo new > t && sync t && mv t f && sync . && echo saved || { echo not saved; exit 1; }");
}

TEST_CASE("what only the disturbed run vouches for is bounded") {
  const Cli cli;
  const std::string script =
      "for v in a b; do cp f t && echo $v >> t && sync t && mv t f && sync . && echo $v; done";
  cli.run(kBounded, "--observe 'cat f' --fail fsync:t:EIO:1 -o trace", script);
  CHECK_THAT(cli.expect(kBounded, "check", "trace --observe 'cat f'").out, Has("--check"));
}

TEST_CASE("each of two writers promises only its own changes") {
  // The FIFOs make b's write, sync and mark come between a's write and a's last two steps.
  const auto run = [](int status, std::string_view options, std::string_view then_a) {
    const Cli cli;
    cli.must(
        "echo old > d/a; echo old > d/b; echo new > new; mkfifo to_a to_b; printf 'a\\nb\\n' > "
        "items");
    cli.run(
        status, options,
        fmt::format("(dd if=../new of=a conv=notrunc status=none; : > ../to_b; cat ../to_a; {}) & "
                    "(cat ../to_b; printf new 1<>b; sync b; echo b saved; : > ../to_a); wait",
                    then_a));
  };
  for (const std::string_view options :
       {"--observe 'cat a b'", "--each items --observe 'cat $WALCRASH_ITEM'"}) {
    run(kProved, options, "sync a; echo a saved");
    run(kViolation, options, "echo a saved; sync a");
  }
}

TEST_CASE("a pass at 512 bytes that the time cuts short is bounded") {
  const Cli cli;
  cli.must("printf %1024s | tr ' ' a > d/f; printf %1024s | tr ' ' b > new");
  cli.record("dd if=../new of=f bs=1024 conv=notrunc,fsync status=none");
  // Only a torn state makes it wait, and then for longer than the limit.
  const Report report = cli.expect(
      kBounded, "check",
      "trace --time-limit 4 --check 'case $(tr -s ab < f) in a | b) ;; *) sleep 50 ;; esac'");
  CHECK(report.results().at(0).at("scope").at("covered") != "all");
}

}  // namespace
}  // namespace walcrash::test
