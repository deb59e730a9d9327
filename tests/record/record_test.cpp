#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <future>

#include "fixture.h"
#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/tracer/tracee.h"

namespace walcrash::test {
namespace {

const std::string kSynced = "write f (3 bytes at 0); fsync f";

template <typename Action>
std::vector<trace::Event> events_with(const trace::Trace& trace) {
  std::vector<trace::Event> out;
  std::ranges::copy_if(trace.events, std::back_inserter(out), [](const trace::Event& event) {
    return std::holds_alternative<Action>(event.action);
  });
  return out;
}

bool is_running(const std::string& pid) {
  const std::string status = tracer::read_proc(fmt::format("/proc/{}/stat", trim(pid)));
  return !status.empty() && status.find(") Z ") == std::string::npos;
}

}  // namespace

TEST_CASE("odd programs are followed") {
  const auto [form, events] = GENERATE(table<std::string, std::string>({
      {"thread-exec", kSynced},
      {"leader-exits", "truncate f to 0 bytes; " + kSynced + "; successful exit"},
      {"job-control", "mark \"stopped\"; " + kSynced},
      {"own-filter", kSynced},
      {"unavailable", kSynced},
      {"failures", kSynced},
      {"queries", kSynced},
      {"reuse-numbers", "unlink g"},
      {"unlinked", "unlink g; write g (3 bytes at 0); fsync g"},
      {"same-inode", "link f as n"},
      {"unmapped", "write f (1 byte at 1); rename f to n"},
      {"remove-pages", "fallocate f (4096 bytes at 0), dropping the data"},
  }));
  INFO(form);
  CHECK(Workload().events_of(form) == events);
}

TEST_CASE("writes through one position are logged in the order in which they landed") {
  // Under a limit the tracees make the writes themselves.
  const std::string limit = GENERATE("", "ulimit -f 1000; ");
  const auto writes = events_with<trace::Write>(Workload().record(limit + "calls crowd"));
  REQUIRE(writes.size() == 400);
  std::uint64_t end = 0;
  for (const trace::Event& event : writes) {
    const auto& write = std::get<trace::Write>(event.action);
    if (write.offset == end) end += write.data.size;
  }
  CHECK(end == 1000);
}

TEST_CASE("processes that are killed inside their calls leave a trace that passes the self-check") {
  CHECK_NOTHROW(Workload().record("calls massacre"));
}

TEST_CASE("one huge write is one event, whose data goes to disk") {
  Workload workload;
  const trace::Trace trace = workload.record(
      "echo first >>d/g; dd if=/dev/urandom of=d/n bs=70M count=1 iflag=fullblock; echo last "
      ">>d/g");
  const auto writes = events_with<trace::Write>(trace);
  REQUIRE(writes.size() == 3);
  const auto data = [&](std::size_t i) {
    return trace.payloads->text(std::get<trace::Write>(writes[i].action).data);
  };
  CHECK(data(0) == "first\n");
  CHECK((data(1) == workload.read("d/n")));
  CHECK(data(2) == "last\n");
}

TEST_CASE("busy threads starve no other") {
  CHECK(events_with<trace::Mark>(Workload().record("calls busy-threads")).size() == 11);
}

TEST_CASE("synchronous writes of several processes each get their sync") {
  const trace::Trace trace = Workload().record(
      "for f in f g n; do dd if=/dev/zero of=d/$f bs=1 count=5 oflag=dsync & done; wait");
  CHECK(events_with<trace::Sync>(trace).size() == 15);
}

TEST_CASE("opening a FIFO does not hold up its other end") {
  CHECK(Workload().events("mkfifo d/p; (echo x >d/p) & cat d/p >d/g; wait") ==
        "create p; truncate g to 0 bytes; write g (2 bytes at 0); successful exit");
}

TEST_CASE("marks are lines") {
  const auto [script, events] = GENERATE(table<std::string, std::string>({
      {R"(printf 'a\r\n\nb'; rm d/g; echo c)", R"(mark "a"; mark ""; unlink g; mark "bc")"},
      {"rm d/g; printf last; sync d", R"(unlink g; mark "last"; fsync .)"},
      {"rm d/g; echo no >&2; echo no >/dev/null; cat", "unlink g"},
  }));
  CHECK(Workload().events(script) == events + "; successful exit");
}

TEST_CASE("a last line without an end leaves what a later sync covers") {
  const trace::Trace trace = Workload().record("printf last; rm d/g; sync d");
  CHECK(index_of(std::get<trace::Sync>(trace.events.at(2).action).began) == 2);
}

TEST_CASE("megabytes of output do not hang") {
  const trace::Trace trace =
      Workload().record("rm d/g; seq -f %0999g 5000 | dd bs=5M iflag=fullblock");
  CHECK(events_with<trace::Mark>(trace).size() == 5000);
}

TEST_CASE("a writable shared mapping is a limit, unless it is ignored or read-only") {
  CHECK_THAT(Workload().record("calls mmap").recording.limits.at(0), Has("f had a writable"));
  CHECK(Workload().record("calls msync-write").recording.limits.empty());
  Workload workload;
  workload.options.ignore = {"f"};
  CHECK(workload.record("calls mmap; rm d/g").recording.limits.empty());
}

TEST_CASE("ignored paths stay as they were, with all below them") {
  Workload workload;
  workload.options.ignore = {"sub", "*.tmp", "g"};
  CHECK(workload.events("echo x >d/sub/a; mv d/sub/a d/b.tmp; echo x >d/g; sync d/g; rm d/g d/f") ==
        "unlink f; successful exit");
  CHECK(workload.recorded.trace.inodes[trace::Roots::kFirst].entries.size() == 4);
}

TEST_CASE("what cannot be recorded is refused by name") {
  const auto [script, message] = GENERATE(table<std::string, std::string>({
      {"mv source d/n", "moves source to n, across the boundary"},
      {"mv d/g out", "moves g to out, across the boundary"},
      {"mv d/g d/g.tmp", "moves g to g.tmp, across the boundary"},
      {"touch d/sub/x; mv d/sub d/moved",
       "moves sub/x to moved/x, across the boundary of --ignore"},
      {"ln source d/n", "links an outside or ignored file as n"},
      {"mv d e", "the directory under test itself"},
      {"rm -r d", "the directory under test itself"},
      {"rm d/g; echo why >&2; exit 7", "exited with status 7"},
      {"rm d/g; echo why >&2; exit 7", "why"},
      {"kill -SEGV $$", "killed by signal 11"},
      {"sync d/f; echo x >d/x.tmp", "changed nothing"},
#ifdef __x86_64__
      {"calls x32", "32-bit"},
#endif
  }));
  Workload workload;
  workload.options.ignore = {"*.tmp", "sub/*"};
  CHECK_THROWS_WITH(workload.record(script), Has(message));
}

TEST_CASE("rare modes are refused by name") {
  for (const auto& [form, message] :
       {std::pair{"collapse", "FALLOC_FL_COLLAPSE_RANGE"}, std::pair{"ioctl", "ioctl in calls["},
        std::pair{"whiteout", "RENAME_WHITEOUT"}}) {
    if (supported(form)) CHECK_THROWS_WITH(Workload().events_of(form), Has(message));
  }
}

TEST_CASE("the self-check finds what another process changed") {
  const auto [change, message] = GENERATE(table<std::string, std::string>({
      {"printf X | dd of=d/g bs=1 seek=2 conv=notrunc", "g differs at byte 2"},
      {"fallocate -p -l 4096 d/g", "g differs at byte 0"},
      {"echo >>d/g", "g has 5 bytes, not 4"},
      {"chmod 600 d/g", "g has another mode"},
      {"rm d/g", "g is missing"},
      {"touch d/sub/n", "sub/n was made by no recorded call"},
      {"cp d/g t; mv t d/g", "g is another file"},
  }));
  Workload workload;
  workload.must("mkfifo begun ended");
  const std::string script = "cat begun; " + change + "; : >ended";
  auto intruder = std::async(std::launch::async, [&] { workload.must(script); });
  CHECK_THROWS_WITH(workload.record("rm d/f; : >begun; cat ended"), Has(message));
  intruder.wait();
}

TEST_CASE("a daemon is recorded after the exit, and killed if it stays") {
  Workload workload;
  CHECK(workload.events("setsid sh -c 'echo $$ >pid; while kill -0 '$$'; do sleep 0.01; done;"
                        "rm d/g; exec sleep 1000' &") == "successful exit; unlink g");
  CHECK_THAT(workload.recorded.trace.recording.warnings.at(0), Has("killed: sleep"));
  CHECK(workload.recorded.trace.recording.limits.empty());
  CHECK_FALSE(is_running(workload.read("pid")));
}

TEST_CASE("the deadline ends a workload and its children") {
  Workload workload;
  workload.options.deadline = Deadline::after(1);
  CHECK_THROWS_WITH(workload.record("sleep 1000 & echo $! >pid; wait"), Has("time limit"));
  CHECK_FALSE(is_running(workload.sh("cat pid").out + "\n"));
}

TEST_CASE("several threads record at once") {
  std::vector<std::future<std::string>> runs;
  for (int i = 0; i < 4; ++i) {
    runs.push_back(std::async(std::launch::async, [] { return Workload().events_of("fork"); }));
  }
  for (auto& run : runs) CHECK(run.get() == kSynced);
}

TEST_CASE("a site tells a wrapper's callers apart, the same in each run, and has its source") {
  const auto sites = [] {
    const trace::Trace trace = Workload().record("calls two-callers; sync d");
    std::vector<trace::Site> out;
    for (const auto& event : events_with<trace::Sync>(trace))
      out.push_back(trace.sites[event.site]);
    return out;
  };
  const std::vector<trace::Site> first = sites();
  const std::vector<trace::Site> second = sites();
  REQUIRE(first.size() == 4);
  CHECK(first[0].key == first[1].key);
  CHECK(first[1].key != first[2].key);
  CHECK(first[3].key != 0);
  for (std::size_t i = 0; i < 4; ++i) CHECK(first[i].key == second.at(i).key);
  CHECK_THAT(first[0].source, Has("shared_wrapper at odd.cpp:") && Has(", from two_callers at "));
}

TEST_CASE("an event has its thread, and a process its ancestors") {
  const trace::Trace trace = Workload().record("(sh -c 'rm d/g; :'; :); calls thread; :");
  std::string line;
  for (auto id = trace.events.front().process; id != trace::ProcessId{};
       id = trace.processes[id].parent) {
    line += trace.processes[id].name + " ";
  }
  CHECK(line == "rm sh sh sh ");
  CHECK(trace.events.front().thread == 0);
  CHECK(events_with<trace::Write>(trace).at(0).thread != 0);
}

TEST_CASE("the snapshot takes odd directories") {
  Workload workload;
  workload.must(R"sh(cd d; truncate -s 100G huge; echo x >>huge; head -c 8192 /dev/zero >zeros
                mkfifo fifo; ln g twin; touch -- '-a b' "$(printf 'x\n\377')"; cd ..; calls bind)sh");
  workload.options.directories = {workload.path("door/")};
  const trace::Trace trace = workload.record("echo y >>d/huge; rm d/x?? d/n");
  CHECK(trace.recording.directory == workload.path("d"));
  CHECK(trace.payloads->size() < 100'000);
  const auto id = [&](const char* name) {
    return trace.inodes[trace::Roots::kFirst].entries.at(trace.names.find(name).value());
  };
  CHECK(trace.inodes[id("huge")].size == (100ULL << 30U) + 2);
  CHECK(trace.inodes[id("zeros")].extents.size() == 1);
  CHECK(trace.inodes[id("fifo")].type == trace::FileType::kFifo);
  CHECK(trace.inodes[id("n")].type == trace::FileType::kSocket);
  CHECK(id("twin") == id("g"));
  CHECK(events_with<trace::Unlink>(trace).size() == 2);
}

TEST_CASE("a bad start names its cause") {
  const Workload workload;
  const auto start = [&](const std::string& directory, const std::string& program) {
    record::record({.directories = {workload.path(directory)}, .command = {program}});
  };
  CHECK_THROWS_WITH(start("none", "true"), Has("none: No such file"));
  CHECK_THROWS_WITH(start("source", "true"), Has("is not a directory"));
  CHECK_THROWS_WITH(start("d", "no-such-program"), Has("not on PATH"));
  CHECK_THROWS_WITH(start("d", workload.path("source")), Has("Permission denied"));
}

}  // namespace walcrash::test
