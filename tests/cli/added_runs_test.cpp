// Each added run has an exact copy of the starting directory, and the user's own is left alone.
#include "cli/fixture.h"

namespace walcrash::test {
namespace {

// A workload that is itself in the first run, and runs `script` in d in each added one.
std::string again(std::string_view script) {
  return fmt::format("if [ -e ../once ]; then {}; fi; : > ../once; sync f; : > g", script);
}

// After this, `$as walcrash` runs as an ordinary user who owns the sandbox.
constexpr std::string_view kAsUser = R"sh(
  cp "$(command -v walcrash)" . && mkdir tmp && export TMPDIR=$PWD/tmp PATH=$PWD:$PATH
  if [ "$(id -u)" = 0 ]; then
    chmod o+x .. && chown -R 12345:12345 . && as='setpriv --reuid 12345 --regid 12345 --clear-groups'
  fi)sh";

TEST_CASE("each added run starts afresh, and the directory ends as the first run left it") {
  const Cli cli;
  cli.must("mkdir d/sub d/locked; echo 0 > d/sub/log; touch -d 2001-02-03 d/f; chmod 555 d/locked");
  const std::string identity = "stat -c '%n %i %a %Y' d/f d/locked; stat -c '%n %i' d d/sub/log";
  const std::string before = cli.must(identity);

  SECTION("from within the directory") {
    cli.must(
        "cd d/sub && walcrash record --dir .. -o ../../t --faults each -- "
        "sh -c 'cat log >> ../../seen; echo 1 >> log'");
    CHECK(cli.must("sort -u seen") == "0\n");
    CHECK_THAT(cli.must("walcrash show t.1"), Has("injected"));
  }
  SECTION("after an interrupt") {
    const Outcome outcome = cli.sh(
        "walcrash record --dir d -o t --faults each -- sh -c "
        "'if [ -e once ]; then rm d/f; : > again; sleep 100; fi; : > once; echo 1 >> d/sub/log' &"
        "until [ -e again ] || ! kill -0 $!; do sleep 0.05; done; kill -INT $!; wait $!");
    CHECK(outcome.status == 130);
  }
  CHECK(cli.must(identity) == before);
  CHECK(cli.read("d/sub/log") == "0\n1\n");
  CHECK(cli.must("ls -A . \"$TMPDIR\" | grep ^walcrash; true").empty());
}

TEST_CASE("an added run sees what the first did at its start, as root and as anyone") {
  const Cli cli;
  cli.must(R"sh(cd d; mkdir -m 2750 sub; echo x > sub/a; ln sub/a b; ln -s b link; mkfifo pipe
    truncate -s 9M holes; echo 1 > skipped.log; touch -h -d 2001-02-03 * .
    python3 -c 'import os; os.setxattr("f", "user.k", b"v")')sh");
  cli.write("look", R"sh(
    { id -u; id -g; grep CapEff /proc/self/status; pwd -P
      find . -printf '%p %y %m %U:%G %n %T@ %l\n' -type f -printf '%s %b\n' | sort
      python3 -c 'import os; print(os.getxattr("f", "user.k"))'; } | cksum >> ../seen
    echo 2 >> skipped.log; chmod 600 f)sh");
  cli.must(fmt::format(
      "{}\ncd d; $as walcrash record --dir . --ignore '*.log' -o ../t --faults each -- sh ../look",
      GENERATE(std::string_view(), kAsUser)));
  CHECK(cli.must("wc -l < seen; sort -u seen | wc -l") == "3\n1\n");
  CHECK(cli.read("d/skipped.log") == "1\n2\n");
}

TEST_CASE("what another program does during an added run stays, and no mount shows outside") {
  const Cli cli;
  const std::string end = GENERATE(": > go", "kill -KILL $!");
  cli.sh("walcrash record --dir d -o t --faults each " +
         workload(again("rm -f f; : > ../in; until [ -e ../go ]; do sleep 0.02; done")) +
         R"sh( &
    until [ -e in ] || ! kill -0 $!; do sleep 0.02; done
    grep -c "$PWD/d" /proc/self/mountinfo > mounts; echo more >> d/f; echo mine > d/new
    )sh" +
         end + "; wait");
  CHECK(cli.exists("in"));
  CHECK(cli.must("cat mounts d/f d/new") == "0\nold\nmore\nmine\n");
}

TEST_CASE("a shared mount does not carry an added run's copy out") {
  const Cli cli;
  cli.write("w", "grep -c \"$PWD/d\" /proc/$OUTSIDE/mountinfo >> mounts; chmod 600 d/f");
  cli.must(
      "[ $(id -u) = 0 ] || user=-r; unshare $user -m sh -c 'mount --make-rshared / &&"
      " OUTSIDE=$$ walcrash record --dir d -o t --faults each -- sh w; exit'");
  CHECK(cli.read("mounts") == "0\n0\n0\n");
}

TEST_CASE("without namespaces, added runs are refused before the first, and a suite has them") {
  const Cli cli;
  cli.write("s.toml", R"([[scenario]]
    name = "a"
    setup = "echo old > f; touch -d 2001-02-03 f"
    workload = 'stat -c %y f >> "$WALCRASH_SUITE_DIR/seen"; echo new 1<> f && sync f'
    check = "grep -q . f"
    faults = "each")");
  const std::string confined =
      "[ $(id -u) = 0 ] || user='unshare -r'\n"
      "$user setpriv --bounding-set=-sys_admin --inh-caps=-sys_admin walcrash ";
  const Outcome refused = cli.sh(confined + "record --dir d -o t --faults each -- touch d/g");
  CHECK(refused.status == kError);
  CHECK_THAT(refused.err, Has("mount namespace") && Has("walcrash suite"));
  CHECK_FALSE(cli.exists("d/g"));

  cli.must(confined + "suite s.toml");
  CHECK(std::stoi(cli.must("wc -l < seen")) > 2);
  CHECK(cli.must("cut -c1-10 seen | sort -u") == "2001-02-03\n");
}

TEST_CASE("a suite's directory that leads to the user's is treated as the user's") {
  const Cli cli;
  cli.write("s.toml", R"([[scenario]]
    name = "a"
    setup = 'ln -s "$WALCRASH_SUITE_DIR/d" data'
    dir = "data"
    workload = 'stat -c %i /proc/$OUTSIDE/cwd/d/f >> "$WALCRASH_SUITE_DIR/seen"; chmod 600 data/f'
    check = "grep -q . f; ls -l"
    faults = "each")");
  const std::string inode = cli.must("stat -c %i d/f");
  cli.must(
      "[ $(id -u) = 0 ] || user='unshare -r'; $user sh -c 'OUTSIDE=$$ walcrash suite s.toml; "
      "exit'");
  CHECK(cli.read("seen") == inode + inode + inode);
}

TEST_CASE("a way from an added run to the real files is an error") {
  const Cli cli;
  const Outcome inherited =
      cli.sh("walcrash record --dir d -o t --faults each -- sh -c 'echo new >&3' 3>> d/f");
  CHECK(inherited.status == kError);
  CHECK_THAT(inherited.err, Has("inherit descriptor 3"));
  CHECK(cli.read("d/f") == "old\n");

  cli.must("ln d/f link");
  CHECK_THAT(cli.run(kError, "--faults each --check 'cat f'", "echo new >> ../link").err,
             Has("through a hard link outside"));
}

}  // namespace
}  // namespace walcrash::test
