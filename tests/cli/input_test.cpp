// Mistakes, odd input, and runs that are cut short.
#include <iostream>

#include "cli/fixture.h"

namespace walcrash::test {
namespace {

struct Mistake {
  std::string_view given;
  std::string_view message;
};

TEST_CASE("a mistake in the options is found before the workload runs") {
  const Cli cli;
  cli.must(": > empty; ln -s d link");
  for (const auto& [options, message] : std::initializer_list<Mistake>{
           {"--dir d", "--check"},
           {"--check true", "--dir is required"},
           {"--dir none --check true", "none"},
           {"--dir d/f --check true", "not a directory"},
           {"--dir d --check ''", "--check: the command is empty"},
           {"--dir d --check true --observe ls", "--observe"},
           {"--dir d --observe ls --observe true", "only one observer"},
           {"--dir d --check true --allow-rollback", "--allow-rollback"},
           {"--dir d --check true --model ext5", "ext5"},
           {"--dir d --check true --modle ext4", "the nearest is --model"},
           {"--dir d --check true stray", "stray"},
           {"--dir d --check true --each empty", "empty is empty"},
           {"--dir d --check true --each none", "cannot open none"},
           {"--dir d --check true --sector 1000", "power of two"},
           {"--dir d --check true --sector 8192", "power of two"},
           {"--dir d --check true --jobs 0", "--jobs"},
           {"--dir d --check true --bound -1", "--bound"},
           {"--dir d --check true --crashes 3", "--crashes"},
           {"--dir d --check true --time-limit nan", "--time-limit"},
           {"--dir d --check true --check-timeout 1s", "--check-timeout"},
           {"--dir d --check true --faults all", "'each'"},
           {"--dir d --check true --fail fsync:f:EOOPS", "EOOPS"},
           {"--dir d --check true --json none/r.json", "cannot write none/r.json"},
           {"--dir d --check true --html d", "cannot write d"},
           {"--dir d --check true --junit d/r.xml", "lies under the directory under test"},
           {"--dir d --check true -o link/trace", "lies under the directory under test"},
           {"--dir \"$TMPDIR/..\" --check true --json /dev/null", "TMPDIR"},
       }) {
    const Report report = cli.expect(kError, "run", fmt::format("{} -- touch ran", options));
    CHECK_THAT(report.err, Has(std::string(message)));
    REQUIRE_FALSE(cli.exists("ran"));
  }
  CHECK(cli.must("ls -A d") == "f\n");
}

TEST_CASE("a workload that proves nothing is an error") {
  const Cli cli;
  for (const auto& [command, message] : std::initializer_list<Mistake>{
           {"", "WORKLOAD is required"},
           {"no-such-program", "no-such-program"},
           {"sh -c 'echo > d/f; exit 7'", "exited with status 7"},
           {"sh -c 'echo > d/f; kill -KILL $$'", "killed by signal 9"},
           {"sh -c 'echo > elsewhere; sync d/f; echo done'", "changed nothing"},
           {"sh -c 'echo > d/a.log'", "changed nothing"},
       }) {
    const std::string arguments =
        fmt::format("--dir d --check true --ignore '*.log' -- {}", command);
    CHECK_THAT(cli.expect(kError, "run", arguments).err, Has(std::string(message)));
  }
}

TEST_CASE("a broken checker is an error, and no checker changes the directory") {
  const Cli cli;
  cli.record(kSafeReplace);
  for (const auto& [options, message] : std::initializer_list<Mistake>{
           {"--check 'sleep 100' --check-timeout 0.3", "--check-timeout"},
           {"--check false", "starting directory"},
           {"--check no-such-checker", "no-such-checker"},
           {"--observe 'cat f; date +%N'", "repeatable"},
           {R"(--check "grep -q old f || ! mkdir '$PWD/once'" --jobs 1)", "repeatable"},
           {R"(--check "rm '$PWD/d/f'")", "live directory"},
       }) {
    CHECK_THAT(cli.expect(kError, "check", fmt::format("trace {}", options)).err,
               Has(std::string(message)));
  }
  cli.expect(kProved, "check", "trace --check 'rm f; echo > other'");
  CHECK(cli.must("ls -A d; cat d/f") == "f\nnew\n");
}

TEST_CASE("a trace that is not whole gets an error that says how") {
  const Cli cli;
  cli.record(kSafeReplace);
  for (const auto& [spoil, message] : std::initializer_list<Mistake>{
           {"head -c -9 trace > bad", "cut off"},
           {"cp trace bad; printf XXXX | dd of=bad bs=1 seek=80 conv=notrunc", "damaged"},
           {"seq 100 > bad", "not a"},
           {"rm bad", "cannot open"},
       }) {
    cli.must(spoil);
    CHECK_THAT(cli.expect(kError, "check", "bad --check true").err, Has(std::string(message)));
    CHECK(cli.sh("walcrash show bad").status == kError);
  }
  CHECK_THAT(cli.sh("walcrash check trace --check true --json ./trace").err, Has("overwrite"));
  CHECK(cli.sh("walcrash replay trace --state nonsense out").status == kError);
  CHECK_FALSE(cli.exists("out"));
}

TEST_CASE("any name works, and stays text") {
  const std::string name = GENERATE("a b", "a\nb", "it's \"q\"", "-n", "\xff\xfe", "\x1b[31m<&>");
  const Cli cli;
  cli.write("d/" + name, "old");
  const auto replace = [&](int status, std::string_view sync) {
    const std::string file = shell_quote("./" + name);
    return cli.run(status, "--observe " + shell_quote("cat " + file),
                   fmt::format("echo $$ > t; sync t; mv t {}; {}", file, sync));
  };
  replace(kProved, "sync .");
  const Report report = replace(kViolation, "");
  CHECK_THAT(report.out, Has("rename t to " + printable(name)));
  CHECK(report.out.find('\x1b') == std::string::npos);
}

TEST_CASE("the directory may be named in any way") {
  const std::string directory = GENERATE("d/", "link", "link/", "./d/../d/.", "-dash");
  const Cli cli;
  cli.must("ln -s d link; ln -s d ./-dash");
  cli.expect(kProved, "run",
             fmt::format("--dir {} --observe 'cat f' {}", directory, workload(kSafeReplace)));
}

TEST_CASE("the directory may hold a huge sparse file, a FIFO and a socket") {
  const Cli cli;
  cli.must(R"(cd d; truncate -s 100G huge; mkfifo fifo
              perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0; bind S, pack_sockaddr_un "s"')");
  cli.record("echo x >> huge; echo saved");
  const std::string check =
      R"(trace --check 'test -p fifo -a -S s && { [ ! -s "$WALCRASH_MARKS" ] || tail -c 2 huge | grep -q x; }')";
  CHECK_THAT(cli.expect(kViolation, "check", check).lost(), Has("write huge"));
}

TEST_CASE("marks and items may have CRLF, or no last line end") {
  const Cli cli;
  cli.write("items", "\xef\xbb\xbfone\r\n\r\ntwo");
  cli.run(
      kProved,
      R"(--each items --check 'cat f; [ $WALCRASH_EXITED = 0 ] || grep -qx "$WALCRASH_ITEM" "$WALCRASH_MARKS"')",
      R"(echo new > f; printf 'one\r\n'; printf two)");
}

TEST_CASE("a checker in brackets is one command, and the last of a repeated value counts") {
  const Report report =
      Cli().run(kProved, "--check '[ -f f -a a,b ]' --sector 4096 --sector 512", kSafeReplace);
  CHECK(report.results().at(0).at("scope").at("sector").get<std::uint64_t>() == 512);
}

TEST_CASE("programs that read their input, print megabytes or leave processes do not hang") {
  const Cli cli;
  const std::string pids = shell_quote(cli.path("pids"));
  const std::string unruly = fmt::format(
      "cat; head -c 2000000 /dev/zero | tr '\\0' x; echo; sleep 1000 & echo $! >> {}", pids);
  cli.run(kProved, "--check " + shell_quote("cat f; " + unruly),
          fmt::format("{}; {}", kSafeReplace, unruly));
  CHECK(cli.must("for pid in $(cat pids); do ps -o stat= -p $pid; done | grep -v Z; true").empty());
}

TEST_CASE("a signal leaves nothing behind") {
  const auto [signal, status] = GENERATE(std::pair{"INT", 130}, std::pair{"TERM", 143});
  const bool while_checking = GENERATE(false, true);
  const Cli cli;
  const std::string hang =
      fmt::format("setsid sleep 1000 & echo $! $$ >> {}; wait", shell_quote(cli.path("pids")));
  const Outcome outcome = cli.sh(fmt::format(
      "walcrash run --dir d --json r.json --check {} {} &"
      "until [ -s pids ]; do sleep 0.05; done; kill -{} $!; wait $!",
      shell_quote(hang), workload("echo new > f; " + (while_checking ? "" : hang)), signal));
  CHECK(outcome.status == status);
  CHECK(outcome.out.empty());
  CHECK(cli.must("ls -A; ls -A \"$TMPDIR\"") == "d\npids\n");
  CHECK(cli.must("for pid in $(cat pids); do ps -o stat= -p $pid; done | grep -v Z; true").empty());
}

TEST_CASE("a full scratch disk is an error that leaves nothing behind") {
  const Cli cli;
  const std::string mount = R"(mount -t tmpfs -o size=64k scratch "$TMPDIR")";
  if (cli.sh("unshare -rm sh -c " + shell_quote(mount)).status != 0) {
    std::cout << "SKIPPED: a private tmpfs needs user namespaces\n";
    return;
  }
  // The first overflows the crash states alone, the second the trace's own data too.
  const std::string size = GENERATE("1M", "20M");
  const std::string script = fmt::format(
      R"({}; walcrash run --dir d --json r.json --observe 'cat f big; true' {}; echo $?; ls -A "$TMPDIR")",
      mount, workload("head -c " + size + " /dev/urandom > t; sync t; mv t big; sync ."));
  const Outcome outcome = cli.sh("unshare -rm sh -c " + shell_quote(script));
  CHECK(outcome.out == "2\n");
  CHECK_THAT(outcome.err, Has("No space left"));
  CHECK(cli.must("ls -A") == "d\n");
}

TEST_CASE("the verdict survives a closed pipe, but not a full output") {
  const Cli cli;
  cli.record("echo new > f");
  const std::string check = "walcrash check trace --observe 'cat f'";
  CHECK(cli.sh(fmt::format("{{ {}; echo $? >&2; }} | true", check)).err == "1\n");
  CHECK(cli.sh(check + " > /dev/full").status == kError);
  CHECK(cli.sh(check + " --json /dev/full").status == kError);
}

TEST_CASE("colour is for terminals that want it") {
  const Cli cli;
  cli.record(kSafeReplace);
  const auto is_coloured = [&](std::string_view variables) {
    const std::string out = cli.must(fmt::format(
        R"(env -u NO_COLOR TERM=xterm {} script -qec "walcrash check trace --check ls" /dev/null)",
        variables));
    CHECK_THAT(out, Has("proved"));
    return out.find("\x1b[0m") != std::string::npos;
  };
  CHECK(is_coloured(""));
  CHECK_FALSE(is_coloured("NO_COLOR=1"));
}

TEST_CASE("every verb's help has an example") {
  const Cli cli;
  const std::string verbs =
      cli.must(R"(walcrash --help | sed -n '/^Verbs:/,/^$/s/^  \([a-z]*\) .*/\1/p')");
  REQUIRE_THAT(verbs, Has("run\nrecord\n"));
  for (const std::string_view verb : lines_of(verbs)) {
    if (verb.empty()) continue;
    const std::string help = cli.must(fmt::format("walcrash {} --help", verb));
    CHECK_THAT(help.substr(help.find("Example:")), Has(fmt::format("walcrash {}", verb)));
  }
  CHECK(cli.must("walcrash --version").starts_with("walcrash 0."));
  CHECK(cli.sh("walcrash").status == kError);
  CHECK_THAT(cli.sh("walcrash chekc").err, Has("the nearest is 'check'"));
}

}  // namespace
}  // namespace walcrash::test
