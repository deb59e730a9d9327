// io_uring and Linux AIO, through program/requests.cpp.
#include <iostream>

#include "cli/fixture.h"

namespace walcrash::test {
namespace {

constexpr std::string_view kNewOnceSaved =
    R"(--check '[ ! -s "$WALCRASH_MARKS" ] || grep -qx new f')";
constexpr std::string_view kOldOrNew = "--check 'grep -qx -e old -e new f'";

// One way to make requests.
struct Way {
  bool is_forbidden() const {
    if (Sandbox().sh("requests " + name).status == 0) return false;
    std::cout << "SKIPPED: this kernel forbids " << (name == "aio" ? "Linux AIO" : "io_uring")
              << "\n";
    return true;
  }

  Report expect(int status, std::string_view steps,
                std::string_view options = kNewOnceSaved) const {
    INFO(name << " " << steps);
    return Cli().run(status, options, fmt::format("requests {} {}", name, steps));
  }

  std::string name;
};

TEST_CASE("a sync covers only the requests that were known to be complete") {
  const Way way{GENERATE("liburing", "raw", "aio")};
  if (way.is_forbidden()) return;
  way.expect(kProved, "open:f write:0:0:new submit wait:1 fsync:0 submit wait:1:say");
  CHECK_THAT(way.expect(kViolation, "open:f write:0:0:new fsync:0 submit wait:2 say").lost(),
             Has("write f"));
  way.expect(kViolation, "open:f write:0:0:new submit sleep fsync:0 submit wait:2 say");
  way.expect(kViolation, "open:f write:0:0:new submit sleep fsync-now:0 wait:1 say");
  way.expect(kViolation, "open:f write:0:0:new write:0:8192:x submit wait:1 fsync-now:0 say");
  way.expect(kProved, "open:f write:0:8192:x submit write:0:0:new submit wait:2 fsync-now:0 say");
}

TEST_CASE("a sync counts only once the program knows that it is complete") {
  const Way way{GENERATE("liburing", "raw", "aio")};
  if (way.is_forbidden()) return;
  way.expect(kProved, "open:f dsync:0:0:new submit sleep wait:1:say");
  way.expect(kViolation, "open:f dsync:0:0:new submit sleep say wait:1");
  way.expect(kViolation, "open:f write:0:0:new submit wait:1 fsync:0 submit say");
  way.expect(kProved, "open:f reaper:1 dsync:0:0:new submit join say");
  way.expect(kViolation, "open:f reaper:1 dsync:0:0:new submit sleep say join");
  way.expect(kProved, "open:f dsync:0:0:new submit peek:1 say");
}

TEST_CASE("links and drains order requests, and nothing else does") {
  const Way way{GENERATE("liburing", "raw")};
  if (way.is_forbidden()) return;
  way.expect(kProved, "open:f write:0:0:new+ fsync:0 submit wait:2 say");
  way.expect(kViolation, "open:f write:0:0:new+ fsync:0 submit wait:1 say");
  way.expect(kProved, "open:f write:0:0:new submit fsync:0! submit wait:2 say");
  way.expect(kViolation, "open:f write:0:0:new+ fsync:0:8192:10 submit wait:2 say");
  way.expect(kProved, "open:t write:0:0:new+ fsync:0+ rename:t:f submit wait:3", kOldOrNew);
  way.expect(kProved, "open:t write:0:0:new fsync:0! rename:t:f submit wait:3", kOldOrNew);
  way.expect(kViolation, "open:t write:0:0:new+ fsync:0 rename:t:f submit wait:3", kOldOrNew);
  // The sync in the middle has run, but the program does not know.
  way.expect(kViolation, "open:f write:0:0:new+ fsync:0+ mkdir:x submit sleep say wait:3");

  const std::string in_order = "--model ext4 --check '[ ! -e b ] || [ -e a ]'";
  way.expect(kProved, "mkdir:a+ mkdir:b submit wait:2", in_order);
  way.expect(kProved, "mkdir:a submit wait:1 mkdir:b submit wait:1", in_order);
  way.expect(kViolation, "mkdir:a mkdir:b submit wait:2", in_order);
}

TEST_CASE("requests that race for the same bytes are no proof") {
  const Way way{GENERATE("liburing", "aio")};
  if (way.is_forbidden()) return;
  const Report report =
      way.expect(kBounded, "open:f write:0:0:bad write:0:0:new submit wait:2 fsync-now:0 say");
  CHECK_THAT(report.out, Has("Call 2 changes what call 1 does"));
}

TEST_CASE("registered files and buffers are followed, even once their descriptors are closed") {
  const Way way{GENERATE("liburing", "raw")};
  if (way.is_forbidden()) return;
  way.expect(kProved, "open:f register fallocate:0:8192+ write:0:0:new+ fsync:0 submit wait:3 say");
  way.expect(kViolation, "open:f open:g register write:0:0:new+ fsync:1 submit wait:2 say");
  way.expect(kProved, "register direct:f:2+ write:2:0:new+ fsync:2 submit wait:3 say");
  way.expect(kViolation, "register direct:f:2+ write:2:0:new submit wait:2 say");
}

TEST_CASE("faults hit requests, and a failed fsync breaks no link") {
  const Way way{"liburing"};
  if (way.is_forbidden()) return;
  const std::string chain = "open:t write:0:0:new+ fsync:0+ rename:t:f submit wait:3";
  way.expect(kProved, chain, fmt::format("{} --short write:t:2", kOldOrNew));
  way.expect(kViolation, chain, fmt::format("{} --fail fsync:t:EIO", kOldOrNew));
  const std::string careful = "open:f write:0:0:new submit wait:1 fsync:0 submit wait:1 say";
  const Report raced = way.expect(kProved, "reaper:0 " + careful,
                                  fmt::format("{} --delay fsync:f:20", kNewOnceSaved));
  CHECK_THAT(raced.out, Has("--delay"));
  Way{"aio"}.expect(kProved, careful, fmt::format("{} --fail write:f:EIO", kNewOnceSaved));
}

TEST_CASE("a gate holds a request") {
  const Way way{GENERATE("liburing", "aio")};
  if (way.is_forbidden()) return;
  const Report report =
      way.expect(kProved, "open:f write:0:0:new submit wait:1 reaper:1 fsync:0 submit join say",
                 fmt::format("{} --races", kNewOnceSaved));
  CHECK_THAT(report.json.dump(), Has("window 1"));
}

TEST_CASE("a checker's requests are reads") {
  const Way way{GENERATE("liburing", "raw", "aio")};
  if (way.is_forbidden()) return;
  const std::string observe =
      fmt::format("--observe 'requests {} open:f:r read:0 submit wait:1'", way.name);
  Cli().run(kProved, observe, "echo new 1<> f; sync f; echo saved");
  CHECK(Cli().run(kViolation, observe, "echo new 1<> f; echo saved").finding().at("output") ==
        "old\n");
}

TEST_CASE("what cannot be followed is refused, and the scope or the error says so") {
  if (Way{"liburing"}.is_forbidden()) return;
  const Report fell_back = Cli().run(kProved, kNewOnceSaved,
                                     "requests polling || { echo new 1<> f; sync f; echo saved; }");
  CHECK_THAT(fell_back.results()[0]["scope"]["notes"].dump(), Has("a polling ring got EINVAL"));
  CHECK_THAT(Way{"polling"}.expect(kError, "").err, Has("a polling ring got EINVAL"));
  CHECK_THAT(Way{"liburing"}.expect(kError, "open:f splice:0 submit wait:1").err, Has("opcode 30"));
}

TEST_CASE("requests survive a trace file") {
  if (Way{"liburing"}.is_forbidden()) return;
  const Cli cli;
  cli.record("requests liburing open:t write:0:0:new+ fsync:0+ rename:t:f submit wait:3");
  CHECK_THAT(cli.must("walcrash show trace"), Has("rename t to f, as request 3"));
  cli.expect(kProved, "check", fmt::format("trace {}", kOldOrNew));
}

}  // namespace
}  // namespace walcrash::test
