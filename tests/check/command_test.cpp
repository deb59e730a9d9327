// Running a checker's command: what it is given, and what becomes of one that misbehaves.
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include <thread>

#include "fixture.h"
#include "support/catch.h"
#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::test {
namespace {

Recorded small_run() {
  return {"echo old > f", "echo one; echo new > f; echo two"};
}

bool is_alive(const Recorded& run, const std::string& pid_file) {
  const std::string pid(trim(run.sandbox().read(pid_file)));
  return run.sandbox().sh("grep -q '^State:.[^Z]' /proc/" + pid + "/status").status == 0;
}

TEST_CASE("a checker runs in the state, with its variables") {
  const Recorded run = small_run();
  check::Commands commands = checking(
      R"sh(test "$PWD" = "$(pwd -P)" -a "$PWD" = "$WALCRASH_DIR" && cat f "$WALCRASH_MARKS" - &&)sh"
      R"sh( echo "$WALCRASH_EXITED $WALCRASH_ITEM $EXTRA")sh");
  commands.items = {"a 'b' $c", "d"};
  commands.environment = {"EXTRA=e"};
  CHECK(run.checks(commands).names.size() == 2);
  CHECK(run.ask(commands).output == "new\none\ntwo\n1 a 'b' $c e\n");
  CHECK(run.checks(commands).make_checker()->run(1, *run.first_state(), {}).output ==
        "old\n0 d e\n");
}

TEST_CASE("an answer says how the checker failed") {
  const Recorded run = small_run();
  CHECK(run.ask(checking("echo why >&2; exit 3")).failure == "exited with status 3");
  CHECK(run.ask(checking("echo why >&2; exit 3")).output == "why\n");
  CHECK(run.ask(checking("kill -ABRT $$")).failure == "was killed by SIGABRT");
  CHECK_THAT(run.ask(checking("./check.sh")).failure, Has("not found"));
  CHECK_THROWS_WITH(run.ask(checking("-x")), Has("the program -x"));
  CHECK_FALSE(run.ask(checking("kill 0")).ok);
}

TEST_CASE("an observation is all of standard output, and the same in every worker") {
  const Recorded run = small_run();
  const auto observe = [&](const std::string& command) {
    return run.ask(observing(command)).observation;
  };
  CHECK(observe("echo a; echo noise >&2; echo b > /dev/stdout") == "a\nb\n");
  CHECK(observe("pwd") == "<scratch>/state\n");
  CHECK(observe("yes \"$PWD\" | head -n 50000") ==
        observe("yes \"$PWD\" | head -n 50000 | dd bs=999"));
  CHECK(observe("seq 500000") != observe("seq 500000 | sed 250000s/2/3/"));
  const search::Answer flood = run.ask(checking("seq 500000; seq 500000 >&2; echo last"));
  CHECK(flood.output.size() < 10000);
  CHECK(flood.output.ends_with("500000\nlast\n"));
}

TEST_CASE("a checker leaves no process or file behind, however it ends") {
  const Recorded run = small_run();
  const std::string start = fmt::format("setsid sleep 600 & echo $! > {}; pwd > {}; ",
                                        run.sandbox().path("pid"), run.sandbox().path("where"));
  SECTION("by itself") {
    CHECK(run.ask(checking(start + "true")).ok);
  }
  SECTION("by its timeout") {
    check::Commands commands = checking(start + "mkfifo p; cat p");
    commands.timeout_seconds = 0.75;
    const search::Answer answer = run.ask(commands);
    CHECK((answer.hung && !answer.ok));
    CHECK(answer.failure == "did not finish within 0.75 s");
  }
  SECTION("by the search's deadline") {
    CHECK_THROWS_AS(run.ask(checking(start + "sleep 600"), Deadline::after(1.5)),
                    search::OutOfTime);
  }
  CHECK_FALSE(is_alive(run, "pid"));
  CHECK(run.sandbox().sh("test -e \"$(dirname \"$(dirname \"$(cat where)\")\")\"").status == 1);
}

TEST_CASE("a checker that hangs only once is given a fresh state, and answers") {
  const Recorded run = small_run();
  check::Commands commands = checking(fmt::format(
      "cat f; rm f; if mkdir {} 2> /dev/null; then sleep 600; fi", run.sandbox().path("once")));
  commands.timeout_seconds = 2;
  const search::Answer answer = run.ask(commands);
  CHECK((answer.ok && !answer.hung));
  CHECK(answer.output == "new\n");
}

TEST_CASE("a checker must answer alike on the last state and on a copy of the real directory") {
  const Recorded run("mkdir s; echo x > s/f; ln s/f g; ln -s \"$PWD/g\" absolute",
                     "echo y > s/f; truncate -s 1M sparse");
  const auto compare = [&](check::Commands commands) {
    commands.recording = run.trace()->recording;
    commands.recording.ignored = {"*.pid"};
    check::compare_with_live_directory(commands, *run.last_state(), {});
  };
  run.sandbox().must("echo 1 > d/s/ignored.pid");
  CHECK_NOTHROW(compare(observing("ls -lRU; cat g; rm -r s")));
  CHECK_NOTHROW(compare(checking("test -e missing")));
  CHECK_THROWS_WITH(compare(checking("test $(stat -c %b sparse) -gt 0")),
                    Has("On the state it passed") && Has("a file's blocks"));
  CHECK_THROWS_WITH(compare(observing("echo $$")), Has("not repeatable"));
  CHECK_NOTHROW(compare(checking(": > absolute; test ! -s g")));
  CHECK(run.sandbox().read("d/s/f") == "y\n");
}

TEST_CASE("without root, the copy takes from the state what cannot be read") {
  CHECK(as_ordinary_user([] {
          const Recorded run("mkdir s; echo x | tee f s/f", "echo y > f; chmod 200 f");
          check::Commands commands = observing("stat -c %a f s; chmod 600 f; cat f s/f");
          commands.recording = run.trace()->recording;
          check::compare_with_live_directory(commands, *run.last_state(), {});
        }) == "");
}

TEST_CASE("a checker is stopped before it reaches into the live directory") {
  const Recorded run("echo x > f; ln -s \"$PWD/f\" absolute; ln -s d ../door", "echo y > f");
  const std::string parent = run.sandbox().path();
  const std::string checker = GENERATE("cat $P/d/f", "test -e $P/door/missing", "ls $P/d",
                                       "cd $P/d && rm f", "rmdir $P/d", "echo z > $P/d/f");
  INFO(checker);
  CHECK_THROWS_WITH(run.ask(checking("P=" + parent + "; " + checker)), Has("live directory"));
  CHECK(run.sandbox().read("d/f") == "y\n");
}

TEST_CASE("a checker may live beside the live directory, and a link into that leads to the state") {
  const Recorded run("echo x > f; ln -s \"$PWD/f\" absolute", "echo y > f");
  run.sandbox().write("check.sh", "ls -l \"$(dirname \"$0\")\" && readlink absolute");
  CHECK(run.ask(checking("sh " + run.sandbox().path("d/../check.sh"))).ok);
  CHECK(run.ask(checking("echo z > absolute; cat f")).output == "z\n");
}

TEST_CASE("scratch files stay out of the live directory, even if TMPDIR is there") {
  const Recorded run("mkdir tmp", ": > f");
  const char* variable = std::getenv("TMPDIR");
  const std::string usual = variable != nullptr ? variable : "/tmp";
  ::setenv("TMPDIR", run.sandbox().path("d/tmp").c_str(), 1);
  const auto checker = run.checks(checking("rm \"$(mktemp)\"")).make_checker();
  ::setenv("TMPDIR", usual.c_str(), 1);
  CHECK(checker->run(0, *run.last_state(), {}).ok);
  CHECK(run.sandbox().must("ls -A d/tmp") == "");
}

TEST_CASE("a read by a server that was started earlier is an error") {
  const Recorded run("mkdir s; echo old > s/f; mkfifo ../ask ../answer", "echo new > s/f");
  const std::jthread server(
      [&] { run.sandbox().sh("read -r path < ask; cat \"$path\" > answer"); });
  const std::string checker = fmt::format("echo \"$PWD/s/f\" > {}; cat {}",
                                          run.sandbox().path("ask"), run.sandbox().path("answer"));
  CHECK_THROWS_WITH(run.ask(checking(checker)), Has("escaped") && Has("s/f"));
}

TEST_CASE("a checker's recovery is recorded from the state") {
  const Recorded run = small_run();
  const auto checker = run.checks(checking("cat - f > g; rm f; sync .")).make_checker();
  const auto recovery = std::make_shared<trace::Trace>(checker->record(0, *run.last_state(), {}));
  CHECK(std::holds_alternative<trace::Sync>(recovery->events.end()[-2].action));
  const auto look = run.checks(checking("grep -r .")).make_checker();
  CHECK(look->run(0, *sim::intact_state(recovery, 0), {}).output == "f:new\n");
  CHECK(look->run(0, *sim::intact_state(recovery, recovery->events.size()), {}).output ==
        "g:new\n");
  CHECK(checker->run(0, *run.first_state(), {}).output == "");
}

TEST_CASE("commands that make no sense are refused") {
  using Items = std::vector<std::string>;
  const std::vector<std::pair<check::Commands, std::string>> cases{
      {{}, "either --check or --observe"},
      {{.checks = {"true"}, .observe = "true"}, "not both"},
      {{.checks = {"true"}, .allow_rollback = true}, "needs --observe"},
      {{.checks = {" "}}, "empty"},
      {{.checks = {"true"}, .items = Items{}}, "no lines"},
      {{.checks = {"true"}, .items = Items{std::string("a\0b", 3)}}, "NUL"},
      {{.checks = {"true"}, .timeout_seconds = 0}, "--check-timeout"},
  };
  for (const auto& one : cases)
    CHECK_THROWS_WITH(check::command_checks(one.first), Has(one.second));
}

}  // namespace
}  // namespace walcrash::test
