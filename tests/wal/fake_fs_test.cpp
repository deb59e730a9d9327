// The fake filesystem against the kernel, and the API for in-process checkers.
#include "walcrash/sim/fake/fake_fs.h"

#include <fcntl.h>

#include <array>
#include <random>

#include "support/catch.h"
#include "walcrash/base/error.h"
#include "walcrash/base/scratch.h"
#include "walcrash/explore/in_process.h"
#include "walcrash/explore/prover.h"
#include "walcrash/sim/disk_fs.h"

namespace walcrash {
namespace {

using explore::Complaint;
using explore::Promises;
using result::Verdict;
using sim::Fs;

constexpr std::array kPaths{"a", "b", "./c", "d", "d/a", "d//b", "d/e", "d/e/a"};

std::string content(Fs& fs, std::string_view path, std::uint64_t offset = 0,
                    std::size_t size = 40000) {
  const Fs::Result fd = fs.open(path, O_RDONLY);
  if (fd < 0) return fmt::format("open: {}", fd);
  std::string bytes(size, '?');
  const Fs::Result got = fs.pread(fd, bytes, offset);
  fs.close(fd);
  return got < 0 ? fmt::format("pread: {}", got) : bytes.substr(0, got);
}

Fs::Result put(Fs& fs, std::string_view path, std::string_view data, bool sync = false) {
  const Fs::Result fd = fs.open(path, O_WRONLY | O_CREAT);
  const Fs::Result written = fs.pwrite(fd, data, 0);
  if (sync) fs.fsync(fd);
  fs.close(fd);
  return written;
}

// Makes the call that `seed` stands for, and says what came of it.
std::string random_call(Fs& fs, std::uint32_t seed) {
  std::minstd_rand random(seed);
  const auto below = [&](std::size_t end) { return (random() >> 8U) % end; };
  const char* path = kPaths[below(kPaths.size())];
  const char* other = kPaths[below(kPaths.size())];
  const std::uint64_t offset = below(9000);
  const std::string data(1 + below(5000), "xy\0"[below(3)]);
  const auto on_file = [&](int flags, const auto& call) {
    const Fs::Result fd = fs.open(path, flags);
    if (fd < 0) return std::to_string(fd);
    const Fs::Result result = call(static_cast<int>(fd));
    fs.close(fd);
    return std::to_string(result);
  };
  const std::array<std::string_view, 2> pieces{data, "tail"};
  const auto write = [&](int fd) { return fs.pwrite(fd, data, offset); };
  switch (below(13)) {
    case 0: return on_file(O_WRONLY | O_CREAT, write);
    case 1: return on_file(O_RDWR | O_CREAT | O_EXCL, write);
    case 2: return on_file(O_WRONLY | O_TRUNC, write);
    case 3: return on_file(O_RDONLY, write);
    case 4: return on_file(O_WRONLY, [&](int fd) { return fs.pwritev(fd, pieces, offset); });
    case 5: return on_file(O_WRONLY, [&](int fd) { return fs.ftruncate(fd, offset); });
    case 6: return on_file(O_WRONLY, [&](int fd) { return fs.fallocate(fd, offset, data.size()); });
    case 7: return std::to_string(fs.mkdir(path));
    case 8: return std::to_string(fs.rename(path, other));
    case 9: return std::to_string(fs.link(path, other));
    case 10: return std::to_string(fs.unlink(path));
    default: return content(fs, path, offset, data.size());
  }
}

std::string everything(Fs& fs) {
  std::string out;
  for (const char* path : kPaths) {
    std::vector<std::string> names;
    out += fmt::format("{}: {} {} {} {} {}\n", path, fs.access(path), fs.size(path),
                       fs.link_count(path), fs.list(path, names), content(fs, path));
    for (const std::string& name : names) out += name + "\n";
  }
  return out;
}

// Replaces f through a temporary name, and promises that it did.
sim::TracePtr replacement(bool sync_file, const trace::FaultPlan& faults = {}) {
  return explore::record_in_process([](Fs& fs) { put(fs, "f", "old"); },
                                    [&](Fs& fs) {
                                      put(fs, "t", "new", sync_file);
                                      fs.rename("t", "f");
                                      fs.fsync(fs.open(".", O_RDONLY));
                                      fs.mark("replaced");
                                    },
                                    faults);
}

Complaint old_or_new(Fs& fs, Promises& promises) {
  const std::string found = content(fs, "f");
  if (found == "new" || (found == "old" && promises.marks().empty())) return std::nullopt;
  return "f holds '" + found + "'";
}

result::Result prove(const sim::TracePtr& trace, decltype(explore::InProcessCheck::run) check) {
  return explore::Prover(trace, explore::in_process_checks({{"the check", std::move(check)}}))
      .prove(model::load("linux"), {.sector = 512});
}

}  // namespace

TEST_CASE("the fake filesystem answers random calls as the kernel does") {
  for (std::uint32_t round = 0; round < 40; ++round) {
    CAPTURE(round);
    const ScratchDir directory("test");
    const std::unique_ptr<Fs> real = sim::disk_fs(directory.path());
    std::mt19937 seeds(round);
    const auto compare = [&](Fs& fake) {
      for (int i = 0; i < 60; ++i) {
        const std::uint32_t seed = seeds();
        CAPTURE(i, seed);
        REQUIRE(random_call(fake, seed) == random_call(*real, seed));
      }
      REQUIRE(everything(fake) == everything(*real));
    };
    // First from nothing, then over the state that this left; and the trace must say the same.
    const sim::TracePtr trace = explore::record_in_process(compare, compare);
    const std::unique_ptr<sim::View> end = sim::intact_state(trace, trace->events.size());
    const std::unique_ptr<sim::View> copy =
        sim::intact_state(std::make_shared<const trace::Trace>(sim::snapshot(*end)), 0);
    sim::FakeFs replayed(copy.get());
    REQUIRE(everything(replayed) == everything(*real));
  }
}

TEST_CASE("a user's own strategy is proved or refuted in process") {
  CHECK(prove(replacement(true), old_or_new).verdict == Verdict::kProved);

  const result::Result result = prove(replacement(false), old_or_new);
  REQUIRE(result.verdict == Verdict::kViolation);
  CHECK_THAT(result.violations.front().output, test::Has("f holds"));
  CHECK_THAT(result.violations.front().lost.at(0).call.source,
             test::Has("put at fake_fs_test.cpp:"));
}

TEST_CASE("what a checker has overwritten does not tell crash states apart") {
  const sim::TracePtr trace =
      explore::record_in_process([](Fs& fs) { put(fs, "f", std::string(3072, 'a')); },
                                 [](Fs& fs) { put(fs, "f", std::string(3072, 'b')); });
  const auto states_told_apart = [&](std::size_t overwritten) {
    std::size_t states = 0;
    sim::for_each_state(trace, model::load("linux"), 512, 1, [&](sim::View& state) {
      sim::FakeFs fs(&state);
      put(fs, "f", std::string(overwritten, 'c'));
      content(fs, "f");
      ++states;
      return true;
    });
    return states;
  };
  CHECK(states_told_apart(0) == 64);
  CHECK(states_told_apart(2047) == 8);
  CHECK(states_told_apart(2048) == 4);
  CHECK(states_told_apart(3072) == 1);
}

TEST_CASE("the fake filesystem obeys faults") {
  using Kind = trace::Fault::Kind;
  const auto plan = [](Kind kind, std::string_view text) {
    return trace::FaultPlan{{trace::parse_fault(kind, text)}};
  };
  CHECK(prove(replacement(true, plan(Kind::kFail, "fsync:t:EIO")), old_or_new).verdict ==
        Verdict::kViolation);
  CHECK(prove(replacement(true, plan(Kind::kShort, "write:t:1")), old_or_new).verdict ==
        Verdict::kViolation);
  CHECK(prove(replacement(true, plan(Kind::kKill, "rename:f")), old_or_new).verdict ==
        Verdict::kProved);
  CHECK_THROWS_WITH(replacement(true, plan(Kind::kKill, "unlink:f")), test::Has("never fired"));

  const std::string data(10000, 'x');
  std::vector<Fs::Result> counts;
  explore::record_in_process(
      [&](Fs& fs) { put(fs, "old", data); },
      [&](Fs& fs) { counts = {put(fs, "new", data), put(fs, "more", data), put(fs, "old", data)}; },
      {.disk_full = 8192});
  CHECK(counts == std::vector<Fs::Result>{8192, -ENOSPC, 10000});
}

}  // namespace walcrash
