// The log's parts on their own: formats, text forms, fills and schedules.
#include <fcntl.h>

#include "support/catch.h"
#include "walcrash/sim/fake/fake_fs.h"
#include "walcrash/trace/describe.h"
#include "walcrash/wal/bench/mounts.h"
#include "walcrash/wal/log/database.h"
#include "walcrash/wal/log/segments.h"
#include "walcrash/wal/verify/interleavings.h"

namespace walcrash::wal {

using test::Has;

TEST_CASE("the checksum is the standard CRC-32C") {
  CHECK(slot_of({.body = "123456789"}).substr(8, 4) == "\x83\x92\x06\xe3");
}

TEST_CASE("a change to any byte of a record, a control file or a state file is noticed") {
  const auto each_damaged = [](const std::string& bytes, const auto& is_valid) {
    CHECK(is_valid(bytes));
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      std::string damaged = bytes;
      damaged[i] ^= 1;
      CHECK_FALSE(is_valid(damaged));
    }
  };
  each_damaged(encode(finish_record(true, 2, 1), 77), crc_matches);
  each_damaged(encode(Control{.sequence = 3}), [](auto& file) { return !!decode_control(file); });
  each_damaged(encode_state(5, "state"), [](auto& file) { return !!decode_state(5, file); });
}

TEST_CASE("strategies, workloads and schedules read back from their text") {
  const std::string all =
      "init=sparse init_sync=off segment_size=8193 sync=open_sync blocks=64 recycle=lean "
      "segments=1000 concurrent=off fence=writer-sync twophase=at-prepare twophase_file=in-place "
      "bug=no-data-sync-in-recovery";
  CHECK(text(parse_strategy(all)) == all);
  CHECK(parse_strategy(all).bug == Bug::kNoDataSyncInRecovery);
  CHECK(parse_strategy("blocks=2").segment_bytes() == 32768);
  CHECK(parse_strategy("blocks=3").segment_bytes() == 6 * 8192);
  CHECK(parse_workload(text(standard_workload())) == standard_workload());
  CHECK(parse_schedule(text(Schedule{3, 17})) == Schedule{3, 17});
  CHECK(parse_schedule(text(Schedule{})).empty());
}

TEST_CASE("a mistake in a strategy, a workload or a schedule says what is wrong") {
  CHECK_THROWS_WITH(parse_strategy("recyle=lean"), Has("did you mean 'recycle'?"));
  CHECK_THROWS_WITH(parse_strategy("recycle=batch"), Has("did you mean 'batched'?"));
  CHECK_THROWS_WITH(parse_strategy("sync"), Has("sync=VALUE"));
  CHECK_THROWS_WITH(parse_strategy("blocks=65"), Has("from 1 to 64"));
  CHECK_THROWS_WITH(parse_strategy("segments=0"), Has("from 1 to 1000"));
  CHECK_THROWS_WITH(parse_strategy("segment_size=8191"), Has("from 8192"));
  CHECK_THROWS_WITH(parse_workload("wait comit:40"),
                    Has("step 2") && Has("did you mean 'commit'?"));
  CHECK_THROWS_WITH(parse_workload("commit:2049"), Has("to 2048"));
  CHECK_THROWS_WITH(parse_workload("commit:40@block-1"), Has("@page-BYTES"));
  CHECK_THROWS_WITH(parse_schedule("4,4"), Has("must rise"));
}

TEST_CASE("each way to fill a segment makes the calls that it is known for") {
  const auto [init, size, calls] = GENERATE(table<Init, std::uint64_t, std::size_t>({
      {Init::kPwritev, 16 << 20, 64},
      {Init::kPwritev, (16 << 20) + 1, 65},
      {Init::kPwritev, 8193, 1},
      {Init::kWrite, 16 << 20, 2048},
      {Init::kWrite, 8193, 2},
      {Init::kFallocate, 8193, 1},
      {Init::kSparse, 8193, 1},
  }));
  sim::FakeRecorder recorder;
  sim::FakeFs fake(nullptr, &recorder);
  const Strategy strategy;
  Scheduler alone;
  Io io(fake, strategy, alone);
  File file = io.open("f", O_WRONLY | O_CREAT);
  fill(file, init, size);
  CHECK(recorder.trace().events.size() == 1 + calls);
  CHECK(static_cast<sim::Fs&>(fake).size("f") == static_cast<sim::Fs::Result>(size));
}

TEST_CASE("the standard workload commits into a segment that it made and into one being recycled") {
  Runner runner(parse_strategy("fence=none recycle=batched"), standard_workload());
  const LogRun run = runner.record(runner.racing_schedule());
  std::string story;
  for (const trace::Description& event : trace::describe_all(*run.trace))
    story += event.text + "\n";
  std::size_t at = 0;
  for (const char* next : {"rename wal/new.tmp to wal/00000004", "write wal/00000004", "commit 1",
                           "rename wal/00000000 to wal/00000005", "write wal/00000005", "commit 13",
                           "rename wal/00000003 to wal/00000008", "fsync wal\n"}) {
    at = story.find(next, at);
    INFO(next << " should come next in\n" << story);
    REQUIRE(at != std::string::npos);
  }
}

TEST_CASE("interleavings come once each, up to the bound, and replay exactly") {
  Runner runner({}, parse_workload("prepare:40 checkpoint commit-prepared commit:40@segment-20"));
  std::vector<std::size_t> counts;
  for (const unsigned bound : {0, 1, 2}) {
    std::set<Schedule> schedules;
    Beginnings beginnings;
    std::size_t& distinct = counts.emplace_back();
    for_each_interleaving(runner, {}, bound, [&](const LogRun& run) {
      CHECK(run.schedule.size() <= bound);
      CHECK(schedules.insert(run.schedule).second);
      if (beginnings.add(*run.trace)) ++distinct;
      CHECK_FALSE(beginnings.add(*runner.record(run.schedule).trace));
      return true;
    });
  }
  CHECK(counts[0] == 1);
  CHECK(counts[1] > counts[0]);
  CHECK(counts[2] > counts[1]);
}

TEST_CASE("a mount's type and options choose its model") {
  CHECK(model_for({"ext4", "rw,data=ordered"}) == "ext4");
  CHECK(model_for({"ext4", "rw\ndata=writeback\n"}) == "ext4-writeback");
  CHECK(model_for({"ext4", "data=journal"}) == "ext4-journal");
  CHECK(model_for({"ext4", "data=ordered,fast_commit"}) == "ext4-fast-commit");
  CHECK(model_for({"ext4", "rw"}) == "linux");
  CHECK(model_for({"xfs", "rw"}) == "xfs");
  CHECK(model_for({"zfs", "data=journal"}) == "linux");
  CHECK(mount_of("/proc").type == "proc");
}

}  // namespace walcrash::wal
