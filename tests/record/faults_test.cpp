#include "fixture.h"
#include "walcrash/base/error.h"

namespace walcrash::test {
namespace {

using Kind = trace::Fault::Kind;

struct Faulty : Workload {
  Faulty(Kind kind, std::string_view fault) {
    options.faults.faults = {trace::parse_fault(kind, fault)};
  }
};

}  // namespace

TEST_CASE("each family of calls can fail, and then changes nothing") {
  const auto [fault, form] = GENERATE(table<std::string, std::string>({
      {"open:n", "openat"},
      {"open:f", "write"},
      {"write:f", "pwritev"},
      {"write:f", "sendfile"},
      {"rename:g", "renameat"},
      {"rename:f", "renameat"},
      {"link:n", "linkat"},
      {"symlink:n", "symlinkat"},
      {"unlink:sub", "removedir"},
      {"mkdir:n", "mkdirat"},
      {"truncate:f", "truncate"},
      {"fallocate:f", "fallocate"},
      {"chmod:f", "fchmod"},
  }));
  INFO(fault);
  Faulty workload(Kind::kFail, fault + ":ENOSPC");
  CHECK_THAT(workload.events_of(form), Has("failed with ENOSPC"));
  CHECK(workload.recorded.trace.events.size() == 1);
  CHECK(workload.recorded.stopped_by_fault);
}

TEST_CASE("a failed sync is an event, but an interrupted one is not") {
  CHECK(Faulty(Kind::kFail, "fsync:f:EIO:2").events("sync d/f; sync -d d/f; rm d/g") ==
        "fsync f; injected: fdatasync f failed with EIO; fdatasync f failed: Input/output error; "
        "unlink g; successful exit");
  CHECK(Faulty(Kind::kFail, "fsync:f:EINTR").events("sync d/f") ==
        "injected: fsync f failed with EINTR");
}

TEST_CASE("a short write really writes that much") {
  const auto [form, content] = GENERATE(table<std::string, std::string>({
      {"write", "ned data"},
      {"writev", "ned data"},
      {"own-append", "old datane"},
      {"own-writev", "ned data"},
      {"sendfile", "sod data"},
      {"splice", "ned data"},
  }));
  INFO(form);
  Faulty workload(Kind::kShort, "write:f:2");
  CHECK_THAT(workload.events_of(form), Has("was cut short to 2 of") && Has("write f (2 bytes at"));
  CHECK(workload.read("d/f") == content);
  CHECK_FALSE(workload.recorded.stopped_by_fault);
}

TEST_CASE("a full disk gives a short count, then ENOSPC, and still takes overwrites") {
  Workload workload;
  workload.options.faults.disk_full = 3 * 4096;
  const trace::Trace trace = workload.record("calls fill-disk");
  std::string results;
  for (const trace::Event& event : trace.events) {
    const auto* mark = std::get_if<trace::Mark>(&event.action);
    if (mark != nullptr) results += trace.payloads->text(mark->text) + " ";
  }
  CHECK(results == "5000 -28 7288 -28 10000 0 -28 done ");
}

TEST_CASE("preallocated space needs no room") {
  Workload workload;
  workload.must("fallocate -l 16384 d/room");
  workload.options.faults.disk_full = 0;
  CHECK(workload.events("dd if=source of=d/room bs=4096 seek=2 conv=notrunc; cat source >d/n") ==
        "write room (6 bytes at 8192); create n; injected: copy_file_range n failed with ENOSPC");
}

TEST_CASE("a killed process leaves its call unmade, and can be restarted") {
  CHECK(Faulty(Kind::kKill, "fsync:f").events("calls write || calls openat") ==
        "write f (3 bytes at 0); injected: fsync f was not reached: the process was killed; "
        "create n; fsync .; mark \"done\"; successful exit");
}

TEST_CASE("a delayed call is made in the end") {
  CHECK(Faulty(Kind::kDelay, "write:f:20").events_of("write") ==
        "injected: write f was delayed by 20 ms; write f (3 bytes at 0); fsync f");
}

TEST_CASE("other processes run while a call is delayed") {
  // The 40 writes of dd give the stopped process its turn.
  CHECK(Faulty(Kind::kDelay, "fsync:f:3600000").events(R"(
          calls write &
          until grep -q new d/f; do :; done
          until grep -q 'tracing stop' /proc/$!/status; do :; done
          dd if=/dev/zero of=/dev/null bs=1 count=40; rm d/g; kill -KILL $!)") ==
        "write f (3 bytes at 0); injected: fsync f was delayed by 3600000 ms; unlink g; "
        "successful exit");
}

TEST_CASE("a fault that never fires is an error") {
  CHECK_THROWS_WITH(Faulty(Kind::kFail, "fsync:g:EIO").record("calls write"), Has("never fired"));
}

TEST_CASE("attempts carry the sites that a fault can name") {
  Workload first;
  first.options.keep_attempts = true;
  first.record("calls two-callers");
  REQUIRE(first.recorded.attempts.size() == 4);
  Workload second;
  second.options.faults.faults = {{.family = trace::Family::kFsync,
                                   .glob = "*",
                                   .amount = EIO,
                                   .site = first.recorded.attempts.back().site}};
  CHECK_THAT(second.events_of("two-callers"), Has("create n; fsync n; fsync n; injected"));
}

}  // namespace walcrash::test
