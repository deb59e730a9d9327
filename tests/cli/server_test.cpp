// --server: its life beside the workload and beside each checker.
#include "cli/fixture.h"

namespace walcrash::test {
namespace {

// Runs `recovery`, and then each line that comes through its FIFO. It replies with their output.
std::string serving(std::string_view recovery) {
  return fmt::format(R"sh(echo starting; {}
      S=$WALCRASH_SOCKET_DIR; mkfifo "$S/out" "$S/in"
      while read -r line < "$S/in"; do reply=$(eval "$line"); echo "$reply" > "$S/out"; done)sh",
                     recovery);
}

std::string server_option(std::string_view command) {
  return fmt::format(R"(--server {} --ready 'test -p "$WALCRASH_SOCKET_DIR/in"' )",
                     shell_quote(command));
}

std::string ask(std::string_view line) {
  return fmt::format(R"(echo {} > "$WALCRASH_SOCKET_DIR/in"; cat "$WALCRASH_SOCKET_DIR/out")",
                     shell_quote(line));
}

// What the server read when it started.
const std::string kLoading = server_option(serving("value=$(cat f)"));
const std::string kObserveValue = "--observe " + shell_quote(ask("echo $value")) + " ";
const std::string kSafeRequest = ask(std::string(kSafeReplace) + "; echo saved");
const std::string kUnsafeRequest = ask("echo new > t; sync t; mv t f; echo saved");

std::string failure_in(const Report& report) {
  return report.finding().at("failure").get<std::string>();
}

TEST_CASE("a server's changes are recorded, its reads count, and its output is no mark") {
  const Report sound = Cli().run(kProved, kLoading + kObserveValue + "--jobs 2", kSafeRequest);
  CHECK(sound.results()[0].at("scope").at("marks") == 1);
  CHECK(sound.results()[0].at("scope").at("warnings").empty());
  CHECK(Cli().run(kViolation, kLoading + kObserveValue + "--jobs 2", kUnsafeRequest).lost() ==
        "rename t to f");
}

TEST_CASE("a server that fails in a crash state is a violation, shown with its log") {
  const auto [recovery, check, failure] = GENERATE(table<std::string, std::string, std::string>({
      {"test -s f || { echo torn file; exit 7; }", "true",
       "the server exited with status 7 before it was ready"},
      {"test -s f || { echo torn file; exit 0; }", "true",
       "the server exited with status 0 before it was ready"},
      {"", ask("test -s f || { echo torn file >&2; kill -s SEGV $$; sleep 600; }"),
       "the server was killed by SIGSEGV after it was ready"},
  }));
  const bool is_daemon = GENERATE(false, true);
  const std::string server = serving(recovery);
  // A daemon's status is that of its last process.
  const std::string daemon = "setsid sh -c " + shell_quote(server) + " &";
  if (is_daemon && recovery.empty()) return;
  const Report report = Cli().run(
      kViolation, server_option(is_daemon ? daemon : server) + "--check " + shell_quote(check),
      "echo new > f; sync f");
  CHECK_THAT(failure_in(report), Has(failure));
  CHECK(report.finding().at("output") == "starting\ntorn file\n");
}

TEST_CASE("a server that never gets ready in a crash state is a violation", "[slow]") {
  const Report report =
      Cli().run(kViolation,
                server_option(serving("test -s f || { echo waiting; sleep 600; }")) +
                    "--check true --server-timeout 1.5 --cover plug --model sequential",
                ": > f; sync f");
  CHECK_THAT(failure_in(report), Has("the server was not ready within 1.5 s"));
  CHECK_THAT(report.out, Has("waiting"));
}

TEST_CASE("a server that does not work when nothing has crashed is an error") {
  const auto [options, message] = GENERATE(table<std::string, std::string>({
      {server_option("echo bad option; exit 1"), "status 1 before it was ready"},
      {server_option("echo bad option; exit 1"), "log:\n  bad option"},
      {server_option("no-such-server"), "no-such-server: not found"},
      {"--server 'sleep 600' --ready no-such-test", "--ready exited with status 127"},
      {"--server 'sleep 600' --ready false --server-timeout 0.1", "not ready within 0.1 s"},
      {server_option(serving("test -z \"$WALCRASH_MARKS\" || exit 3")),
       "rejects the starting directory"},
      {kLoading + "--server-setup 'echo no table; exit 4'",
       "setup exited with status 4:\n  no table"},
      {"--server true", "--server needs --ready"},
      {"--ready true", "--ready needs --server"},
      {"--server-setup true", "--server-setup needs --server"},
      {kLoading + "--stop-signal STOP", "'STOP' is not TERM"},
  }));
  CHECK_THAT(Cli().run(kError, options + " --check 'cat f'", kSafeReplace).err, Has(message));
}

TEST_CASE("a server that dies under the workload is an error, unless a fault was injected") {
  CHECK_THAT(Cli().run(kError, kLoading + kObserveValue, ask("kill -s KILL $$; sleep 600")).err,
             Has("the server was killed by SIGKILL after it was ready"));
  const Report killed = Cli().run(
      kProved, server_option(serving("echo 1 > lock")) + "--check 'cat f' --kill write:lock",
      kSafeRequest);
  CHECK_THAT(killed.out, Has("The workload stopped on the injected fault"));
}

TEST_CASE("a server that ignores its signal is an error, and another signal helps", "[slow]") {
  const std::string options = server_option(serving("trap '' TERM")) + "--check 'cat f' ";
  CHECK_THAT(Cli().run(kError, options + "--server-timeout 1.5", kSafeRequest).err,
             Has("did not stop within 1.5 s of SIGTERM (see --stop-signal)"));
  Cli().run(kProved, options + "--stop-signal KILL", kSafeRequest);
}

TEST_CASE("a daemon is followed and stopped, and its shutdown is recorded after the exit") {
  const Cli cli;
  const std::string server = serving("echo $$ >> " + cli.path("pids") +
                                     "; trap 'echo down > g; exit' TERM; value=$(cat f)");
  cli.run(kViolation,
          server_option("setsid sh -c " + shell_quote(server) + " >&- 2>&- &") + kObserveValue +
              "-o trace",
          kUnsafeRequest);
  CHECK_THAT(cli.must("walcrash show trace | sed -n '/successful exit/,$p'"), Has("write g"));
  CHECK(
      cli.must("for pid in $(cat pids); do grep -s '(sh) [^Z]' /proc/$pid/stat; done; :").empty());
}

TEST_CASE("a client may shut its server down") {
  const std::string stop = R"(echo > "$WALCRASH_SOCKET_DIR/in")";
  Cli().run(
      kProved,
      server_option(R"(cat f; mkfifo "$WALCRASH_SOCKET_DIR/in"; cat "$WALCRASH_SOCKET_DIR/in")") +
          "--check " + shell_quote(stop),
      stop + "; " + std::string(kSafeReplace));
}

TEST_CASE("the server's setup is not recorded, and added runs start from what it left") {
  const Cli cli;
  cli.write("s.toml",
            fmt::format(R"([[scenario]]
      name = "a"
      setup = "echo 1 > f"
      server = '''{0}'''
      ready = 'test -p "$WALCRASH_SOCKET_DIR/in"'
      server_setup = '''{1}'''
      workload = '''reply=$({2}); test $reply = saved'''
      check = 'grep -x "1[23]" f'
      fail = "fsync:t:EIO"
      expect = "violation"
      [[scenario]]
      name = "b"
      setup = "echo 1 > f"
      server = '''{0}'''
      ready = 'test -p "$WALCRASH_SOCKET_DIR/in"'
      server_setup = '''{1}'''
      workload = '''reply=$({3}); test "$reply" = saved'''
      check = 'grep -x "1[23]" f'
      faults = "each")",
                        serving(""), ask("echo $(cat f)2 > f"),
                        ask("echo 13 > t; sync t; mv t f; echo saved"),
                        ask("grep -q 12 f && echo 13 > t && sync t && mv t f && echo saved")));
  const Outcome outcome = cli.sh("walcrash suite s.toml --json r.json");
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK(report::Json::parse(cli.read("r.json")).at("results").size() > 3);
}

TEST_CASE("a second crash hits the server's recovery") {
  const std::string options =
      server_option(serving(R"(value=$(cat f); [ -z "$WALCRASH_MARKS" ] || echo $value > f)")) +
      kObserveValue;
  Cli().run(kProved, options, kSafeRequest);
  const Report report = Cli().run(kViolation, options + "--crashes 2", kSafeRequest);
  CHECK_THAT(report.finding().at("cause").get<std::string>(), Has("in the recovery"));
}

TEST_CASE("record, check and replay each know of the server") {
  const Cli cli;
  cli.must("walcrash record --dir d -o trace " + kLoading + workload(kUnsafeRequest));
  CHECK_THAT(cli.expect(kViolation, "check", "trace --observe 'cat f'").err,
             Has("recorded with a server"));
  const Report report = cli.expect(kViolation, "check", "trace " + kLoading + kObserveValue);
  // All but the two sentences is for a shell.
  cli.must(report.finding().at("replay").get<std::string>() + " | grep -v '^T.*:$' > start.sh");
  CHECK(cli.must(R"(. ./start.sh; until test -p "$WALCRASH_SOCKET_DIR/in"; do sleep 0.01; done; )" +
                 ask("echo $value") + "; kill $!") == "old\n");
}

TEST_CASE("Redis, as a daemon, has a port of its own in each of two jobs", "[slow]") {
  const auto [sync, status] =
      GENERATE(table<std::string, int>({{"always", kProved}, {"no", kViolation}}));
  const std::string client = "redis-cli -e -p $WALCRASH_PORT ";
  Cli().run(
      status,
      fmt::format("--server 'redis-server --bind 127.0.0.1 --port $WALCRASH_PORT --daemonize "
                  "yes --pidfile $WALCRASH_SOCKET_DIR/pid --appendonly yes --appendfsync {0}' "
                  "--ready '{1}ping' --server-setup '{1}set k 0' --observe '{1}get k' "
                  "--stop-signal KILL --model ext4-journal --jobs 2",
                  sync, client),
      fmt::format("{0}incr k && {0}incr k", client));
}

}  // namespace
}  // namespace walcrash::test
