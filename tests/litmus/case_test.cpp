#include "walcrash/litmus/case.h"

#include <set>

#include "support/catch.h"
#include "walcrash/conform/images.h"
#include "walcrash/litmus/call_mixes.h"
#include "walcrash/litmus/random_case.h"

namespace walcrash::litmus {

using test::Has;

TEST_CASE("a case reads back from its text") {
  const std::string text =
      "case one\n"
      "start d/@700 d/f=A*100+0*3996 g=\n"
      "do write g 0 N*4096 O_SYNC O_DIRECT\n"
      "do chmod g 600\n"
      "seen on btrfs:2-2\n"
      "seen g=?*5@600 on ext4,xfs:0-1 btrfs:1-2\n";
  const Case parsed = parse_cases(text, "f").at(0);
  CHECK(parsed.sightings.size() == 4);
  CHECK(parsed.workload.start.at("d/f").content == std::string(100, 'A') + std::string(3996, '\0'));
  CHECK(observation_text(parsed) == text);
}

TEST_CASE("a litmus test as editors save it means the same") {
  const Case test =
      parse_cases("\xef\xbb\xbf# why\r\n\r\n do\tcreate  f # now\r\nfinally f | !g", "x/new.litmus")
          .at(0);
  CHECK(test.name == "new");
  CHECK(operation_text(test.workload.ops.at(0)) == "create f");
  CHECK(test.claim.value().outcomes.size() == 2);
}

TEST_CASE("a mistake in a case is reported with its line") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "t:1: the file holds no case"},
      {"\nfinaly f", "t:2: unknown keyword 'finaly'; did you mean 'finally'?"},
      {"do fsnyc f", "t:1: unknown call 'fsnyc'; did you mean 'fsync'?"},
      {"do", "something must follow 'do'"},
      {"do rename f", "write this call as: rename PATH TO"},
      {"do create ../f", "'../f' is not a path"},
      {"do create /f", "'/f' is not a path"},
      {"start f", "neither a file"},
      {"start f=a*1", "is not content"},
      {"start f=?*1", "stale byte"},
      {"start f=A*9999999", "is not a whole number from 0 to"},
      {"start f=@999", "is not a mode"},
      {"start f= f/", "listed twice"},
      {"start f= f/g=", "needs its directory"},
      {"do syncfs\nstart f=", "t:2: 'start' comes once"},
      {"do create f\ndo create f", "t:2: 'f' exists already"},
      {"do create f\ndo create f/g", "t:2: 'f' is not a directory"},
      {"do unlink f", "'f' does not exist"},
      {"start d/ d/f=\ndo rmdir d", "not an empty directory"},
      {"start d/ f=\ndo rename f d", "'d' is a directory"},
      {"start d/\ndo rename d d/e", "inside the other"},
      {"start f=\ndo write f 1 A*4096 O_DIRECT", "multiples of 4096"},
      {"start f=\ndo write f 0 A*1 DSYNC", "unknown flag"},
      {"start f=\ndo write f 0 A*0", "at least one byte"},
      {"case a\ncase b", "case 'a' ends without a 'do' line"},
      {"do syncfs\nyes linux", "without an 'always' or a 'finally'"},
      {"do syncfs\nalways f |", "each side of '|'"},
      {"do syncfs\nalways f\nfinally f", "t:3: a case has one claim"},
      {"yes linux\nno linux", "t:2: 'linux' has an answer already"},
      {"do syncfs\nseen f=", "write this line as"},
      {"do syncfs\nseen on xfs:0-2", "within the 1 call above"},
      {"do syncfs\nseen on zfs:0-1", "unknown filesystem 'zfs'"},
  };
  for (const auto& [text, message] : cases) CHECK_THROWS_WITH(parse_cases(text, "t"), Has(message));
}

TEST_CASE("random workloads follow from their seeds, are valid, and use the ops") {
  std::set<Operation::Kind> kinds;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Case random = random_case(seed);
    CHECK(parse_cases(observation_text(random), "t").at(0).workload == random_case(seed).workload);
    for (const Operation& op : random.workload.ops) kinds.insert(op.kind);
  }
  CHECK(kinds.size() == static_cast<std::size_t>(Operation::Kind::kBackgroundWriteback) + 1);
}

TEST_CASE("the pairs have every call before every other, and each kind of sync") {
  using enum Operation::Kind;
  std::set<std::pair<Operation::Kind, Operation::Kind>> pairs;
  for (std::uint64_t number = 0; number < call_pairs(); ++number) {
    const std::vector<Operation> ops = call_pair(number).workload.ops;
    for (auto first = ops.begin(); first != ops.end(); ++first) {
      for (auto second = first + 1; second != ops.end(); ++second)
        pairs.emplace(first->kind, second->kind);
    }
  }
  const std::array calls{kCreate,  kMkdir,    kUnlink,    kRmdir,   kLink,  kRename,  kExchange,
                         kWrite,   kTruncate, kFallocate, kPunch,   kChmod, kSymlink, kMkfifo,
                         kTmpfile, kStore,    kCopy,      kReserve, kZero,  kSetxattr};
  for (const Operation::Kind first : calls) {
    CAPTURE(first);
    for (const Operation::Kind second : calls) CHECK(pairs.contains({first, second}));
    for (const Operation::Kind sync : {kFsync, kFdatasync, kSyncfs, kMsync})
      CHECK(pairs.contains({first, sync}));
  }
}

TEST_CASE("a crash image lasts from its last write to the next flush") {
  using enum conform::LoggedDisk::Record::Kind;
  const std::vector<conform::LoggedDisk::Record> log{
      {kMetadata, 1, 0}, {kFileData, 2, 1}, {kFileData, 3, 2}, {kFlush, 0, 3}, {kFlush, 0, 4}};
  const std::vector<conform::Image> expected{
      {1, {}, 0, 3}, {1, {1}, 1, 3}, {1, {2}, 2, 3}, {5, {}, 2, 6}};
  std::size_t most = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    const std::vector<conform::Image> images = conform::crash_images(log, 1, 6, random);
    CHECK(images.front() == expected.front());
    CHECK(images.back() == expected.back());
    for (const conform::Image& image : images) CHECK(std::ranges::count(expected, image) == 1);
    most = std::max(most, images.size());
  }
  CHECK(most == expected.size());
}

}  // namespace walcrash::litmus
