// What a workload is given, and what is kept of it besides its calls.
#include <sys/stat.h>

#include "fixture.h"
#include "walcrash/base/error.h"
#include "walcrash/trace/attributes.h"

namespace walcrash::test {
namespace {

const trace::Inode& named(const trace::Trace& trace, std::string_view name) {
  return trace
      .inodes[trace.inodes[trace::Roots::kFirst].entries.at(trace.names.find(name).value())];
}

}  // namespace

TEST_CASE("a line counts from when it is printed, though a pipe would have it buffered") {
  const std::string script =
      GENERATE(R"(${PYTHON3:-/usr/bin/python3} -IS -c 'import os; print("a"); os.unlink("d/g")')",
               R"(perl -e 'print "a\n"; unlink "d/g"')");
  CHECK(Workload().events(script) == "mark \"a\"; unlink g; successful exit");
}

TEST_CASE("the terminal is raw, and has no pager or colour") {
  Workload workload;
  workload.options.environment = {"MANPAGER=given"};
  CHECK(
      workload.events(
          R"(test -t 1 && echo $TERM $PAGER $MANPAGER; read -r key <&1; ls --color=always -d d; printf 'a\tb\n' | dd 2>&-; rm d/g)") ==
      "mark \"dumb cat given\"; mark \"d\"; mark \"a\tb\"; unlink g; successful exit");
}

TEST_CASE("lines that come at once after work are a limit") {
  const auto limits = [](const std::string& script) {
    return Workload().record(script).recording.limits;
  };
  CHECK(limits(R"(printf 'a\nb\n'; rm d/g; echo c; echo d)").empty());
  CHECK(limits("rm d/g; for i in 1 2 3 4; do (for j in $(seq 50); do echo $j; : >d/f; done) & "
               "done; wait")
            .empty());
  CHECK_THAT(limits(R"(perl -e 'print "a\n"; unlink "d/g"; print "b\n"' | cat)").at(0),
             Has("2 lines of output came at once after call 1"));
}

TEST_CASE("a working process that prints into a pipeline is a limit") {
  const auto limits = [](const std::string& script) {
    return Workload().record(script).recording.limits;
  };
  const std::string program = R"(perl -e 'print "saved\n"; unlink "d/g"')";
  CHECK_THAT(limits(program + " | cat").at(0), Has("What perl prints goes through a pipeline"));
  CHECK_THAT(limits(program + " | tee log | sed s/^/x/").at(0), Has("pipeline"));
  CHECK(limits("echo $(" + program + ")").empty());
  CHECK(limits("echo input | " + program + "; echo done | cat").empty());
  CHECK(limits(program + " | cat >/dev/null; echo done").empty());
}

TEST_CASE("a process that is cut off at its work is a limit", "[slow]") {
  const std::string script = GENERATE(
      "(while :; do echo x >d/f; read -r key <fifo; done) & (while :; do echo >fifo; sleep 0.2; "
      "done) &",
      "rm d/g; (sleep 100; rm d/f) &", "rm d/g; perl -e 'select undef, undef, undef, 100' &",
      "rm d/g; ${PYTHON3:-/usr/bin/python3} -c 'import threading; threading.Event().wait(100)' &");
  CHECK_THAT(Workload().record("mkfifo fifo; " + script).recording.limits.at(0),
             Has("still at work"));
}

TEST_CASE("extended attributes are recorded, from the start and as they change") {
  if (!supported("setxattr")) return;
  Workload workload;
  workload.must("calls setxattr");
  CHECK(workload.events_of("removexattr") == "setxattr f, which then has none; fsync f");
  const trace::Trace& trace = workload.recorded.trace;
  CHECK(trace::attributes_of(trace.names, named(trace, "f").permissions.attributes) ==
        trace::Attributes{{"user.a", {"1\0002", 3}}});
  workload.options.faults.faults = {
      trace::parse_fault(trace::Fault::Kind::kFail, "setxattr:f:ENOSPC")};
  CHECK(workload.events_of("setxattr") == "injected: fsetxattr f failed with ENOSPC");
  workload.options.faults = {};
  CHECK(workload.events_of("setxattr") == "setxattr f, which then has user.a; fsync f");
}

TEST_CASE("each inode has the time at which the run left it") {
  Workload workload;
  workload.must("touch -d @1000.5 d/f; touch -d @2000 d/g d/sub");
  const trace::Trace trace = workload.record("touch -d @3000 d/g d/n; rm d/g; touch -d @4000 d/n");
  CHECK(named(trace, "f").modified == 1'000'500'000'000);
  CHECK(named(trace, "sub").modified == 2'000'000'000'000);
  CHECK(named(trace, "g").modified == 3'000'000'000'000);
  CHECK(trace.inodes.back().modified == 4'000'000'000'000);
}

TEST_CASE("directories past the limit of depth are refused, whoever made them", "[slow]") {
  const std::string dig = R"(perl -e 'chdir "d"; for (1..4097) { mkdir "x"; chdir "x" }')";
  Workload workload;
  CHECK_THROWS_WITH(workload.record(dig), Has("nest deeper than 4096"));
  const Outcome again =
      workload.sh("ulimit -Sn 5000 || exit 77; walcrash record --dir d -o t -- rm d/f");
  if (again.status != 77) CHECK_THAT(again.err, Has("deeper than the limit of 4096"));
  workload.must("rm -rf d");
}

}  // namespace walcrash::test
