#include "walcrash/trace/fault.h"

#include <algorithm>

#include "support/catch.h"
#include "walcrash/trace/injector.h"

namespace walcrash::trace {
namespace {

using test::Has;
using Kind = Fault::Kind;

Injector injector(Kind kind, std::string_view text) {
  return Injector({.faults = {parse_fault(kind, text)}});
}

// The positions, from 1, of the attempts that `fault` hits.
std::vector<int> hit(const Fault& fault, const std::vector<Attempt>& attempts) {
  Injector plan({.faults = {fault}});
  std::vector<int> found;
  for (int position = 1; const Attempt& attempt : attempts) {
    const Permit permit = plan.decide(attempt);
    const bool cut = permit.bytes < attempt.bytes;
    if (permit.delay || permit.kill || permit.error != 0 || cut) found.push_back(position);
    ++position;
  }
  return found;
}

}  // namespace

TEST_CASE("faults are parsed, and printed so that they parse again") {
  const std::vector<std::tuple<Kind, std::string, std::string, std::string>> cases{
      {Kind::kFail, "fdatasync:log:EIO", "log", "--fail fsync:log:EIO"},
      {Kind::kFail, "pwrite64:wal/*:28:3", "wal/*", "--fail 'write:wal/*:ENOSPC:3'"},
      {Kind::kFail, "rmdir:a:b:eio", "a:b", "--fail unlink:a:b:EIO:1"},
      {Kind::kFail, "write:a:b:5", "a:b", "--fail write:a:b:EIO:1"},
      {Kind::kShort, "write:7:100", "7", "--short write:7:100"},
      {Kind::kShort, "writev:12:30:0:1", "12:30", "--short write:12:30:0:1"},
      {Kind::kKill, "renameat2:7", "7", "--kill rename:7"},
      {Kind::kKill, "fsync:a:b:2", "a:b", "--kill fsync:a:b:2"},
      {Kind::kDelay, "fsync:a:1:200", "a:1", "--delay fsync:a:1:200"},
  };
  for (const auto& [kind, text, glob, printed] : cases) {
    const Fault fault = parse_fault(kind, text);
    CHECK(fault.glob == glob);
    CHECK(option_text(fault) == printed);
    std::string value = printed.substr(printed.find(' ') + 1);
    std::erase(value, '\'');
    CHECK(option_text(parse_fault(kind, value)) == printed);
  }
}

TEST_CASE("a bad fault names its cause and the form") {
  const std::vector<std::tuple<Kind, std::string, std::string>> cases{
      {Kind::kFail, "fsync:log", "field is missing"},
      {Kind::kFail, "fsnyc:log:EIO", "did you mean 'fsync'"},
      {Kind::kFail, "fsync:log:EOI", "'EOI' is not an errno"},
      {Kind::kFail, "fsync:log:EOI:2", "'EOI' is not an errno"},
      {Kind::kFail, "fsync:log:0", "'0' is not an errno"},
      {Kind::kFail, "fsync:log:EIO:0", "counts from 1"},
      {Kind::kFail, "fsync::EIO", "glob is empty"},
      {Kind::kShort, "fsync:log:5", "only a write"},
      {Kind::kShort, "write:log:-1", "number of bytes"},
      {Kind::kDelay, "fsync:log:99999999999", "milliseconds"},
  };
  for (const auto& [kind, text, cause] : cases) {
    CHECK_THROWS_WITH(parse_fault(kind, text), Has(cause) && Has("CALL:GLOB"));
  }
}

TEST_CASE("a fault hits its NTH match once, and a delay every match") {
  const std::vector<Attempt> attempts{{Family::kWrite, {"d/log"}, 0, 5},
                                      {Family::kFsync, {"d/log"}},
                                      {Family::kWrite, {"other"}, 0, 50},
                                      {Family::kWrite, {"d/log"}, 0, 50},
                                      {Family::kWrite, {"d/log"}, 0, 50}};
  CHECK(hit(parse_fault(Kind::kFail, "write:log:EIO"), attempts) == std::vector{1});
  CHECK(hit(parse_fault(Kind::kKill, "write:d/*:2"), attempts) == std::vector{4});
  CHECK(hit(parse_fault(Kind::kShort, "write:log:5"), attempts) == std::vector{4});
  CHECK(hit(parse_fault(Kind::kShort, "write:log:5:3"), attempts) == std::vector{5});
  CHECK(hit(parse_fault(Kind::kDelay, "write:log:1"), attempts) == std::vector{1, 4, 5});
}

TEST_CASE("a fault that never fired is an error that says why") {
  Injector second = injector(Kind::kFail, "fsync:log:EIO:2");
  CHECK_THROWS_WITH(second.require_all_fired(), Has("no fsync call matched"));
  second.decide({Family::kFsync, {"log"}});
  CHECK_THROWS_WITH(second.require_all_fired(), Has("only 1 call matched"));
  CHECK_FALSE(second.disturbed());
  second.decide({Family::kFsync, {"log"}});
  CHECK_NOTHROW(second.require_all_fired());
  CHECK(second.disturbed());

  Injector large = injector(Kind::kShort, "write:log:9");
  large.decide({Family::kWrite, {"log"}, 0, 9});
  CHECK_THROWS_WITH(large.require_all_fired(), Has("more than 9 bytes"));
}

TEST_CASE("a full disk grants what is left") {
  Injector disk({.disk_full = (5 * 4096) + 100});
  Builder builder({});
  // Blocks for a new file.
  const auto allocate = [&](std::uint64_t blocks, bool whole) -> std::uint64_t {
    Attempt attempt{whole ? Family::kFallocate : Family::kWrite, {"f"}, 0, blocks * 4096};
    const Claim claim{builder.trace().inodes.add({}), {0, attempt.bytes}};
    const Permit permit = disk.apply({}, attempt, claim, builder, {});
    return permit.error == ENOSPC ? 0 : permit.bytes / 4096;
  };
  CHECK(allocate(2, false) == 2);
  CHECK_THROWS_WITH(disk.require_all_fired(), Has("allocated only 8192 bytes"));
  CHECK(allocate(4, true) == 0);
  CHECK(allocate(4, false) == 3);
  CHECK(allocate(1, false) == 0);
  CHECK(disk.disturbed());
}

TEST_CASE("each site gets each fault once, whatever names the next run picks") {
  const auto run = [](const std::string& name) {
    return std::vector<Attempt>{{Family::kWrite, {name + "1"}, 7, 1},
                                {Family::kWrite, {name + "2"}, 7, 10},
                                {Family::kFsync, {name + "2"}, 8},
                                {Family::kFsync, {name + "2"}, 9},
                                {Family::kRename, {"t", "f*"}}};
  };
  std::vector<std::string> texts;
  std::vector<int> positions;
  for (const Fault& fault : each_fault(run("one"), 0)) {
    texts.push_back(option_text(fault));
    for (const int position : hit(fault, run("two"))) positions.push_back(position);
  }
  CHECK(texts == std::vector<std::string>{"--fail write:one1:ENOSPC", "--fail write:one1:EIO",
                                          "--short write:one2:5", "--fail fsync:one2:EIO",
                                          "--fail fsync:one2:EIO:2",
                                          "--fail 'rename:f\\*:ENOSPC'"});
  CHECK(positions == std::vector{1, 1, 2, 3, 4, 5});
}

TEST_CASE("later calls at a site get their faults too, and those past the limit are counted") {
  std::vector<Attempt> attempts(4, {Family::kFsync, {"log"}, 7});
  const auto positions = [&] {
    std::vector<int> all;
    for (const Fault& fault : each_fault(attempts)) all.push_back(hit(fault, attempts).at(0));
    return all;
  };
  CHECK(positions() == std::vector{1, 4, 2, 3});
  CHECK(calls_passed_over(attempts) == 0);

  attempts.resize(kMostLaterCalls + 1, attempts.front());
  CHECK(calls_passed_over(attempts) == 0);
  attempts.resize(attempts.size() + 3, {Family::kUnlink, {"old"}, 8});
  CHECK(calls_passed_over(attempts) == 2);
  // The quiet site's calls are not the ones left out.
  CHECK(std::ranges::count(each_fault(attempts), Family::kUnlink, &Fault::family) == 3);
}

}  // namespace walcrash::trace
