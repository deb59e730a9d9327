// What docs/api.md promises beyond the search itself.
#include <fcntl.h>

#include <stdexcept>

#include "search/programs.h"
#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/explore/fault_sweep.h"
#include "walcrash/result/timing.h"
#include "walcrash/sim/disk_fs.h"

namespace walcrash::explore {
namespace {

void start_old(Fs& fs) {
  put(fs, "f", "old");
}

// Says "done" whether or not the sync worked, unless it is careful.
void save_new(Fs& fs, bool careful) {
  const auto fd = static_cast<int>(fs.open("f", O_WRONLY));
  if (fd < 0 || fs.pwrite(fd, "new", 0) != 3) throw std::runtime_error("no room");
  if (fs.fsync(fd) == 0 || !careful) fs.mark("done");
}

}  // namespace

TEST_CASE("a check that throws on a crash state is a finding") {
  const auto workload = [](Fs& fs) {
    put(fs, "f", "new");
    fs.mark("done");
  };
  const result::Result result = prove(record(start_old, workload), [](Fs& fs, Promises& promises) {
    if (get(fs, "f") != "new" && !promises.marks().empty()) throw std::out_of_range("bad header");
    return true;
  });
  REQUIRE(result.violations.size() == 1);
  CHECK_THAT(result.violations[0].failure + result.violations[0].output,
             test::Has("it threw: bad header"));
}

TEST_CASE("the sweep of faults finds the one error that is ignored") {
  const bool careful = GENERATE(true, false);
  const auto check = [](Fs& fs, Promises& promises) -> Complaint {
    if (get(fs, "f") == "new" || promises.marks().empty()) return {};
    return "lost";
  };
  const auto results = prove_each_fault(
      start_old, [&](Fs& fs) { save_new(fs, careful); }, in_process_checks({{"f", check}}),
      model::load("linux"));
  std::string failed;
  for (const result::Result& one : results)
    failed += one.verdict == result::Verdict::kProved ? "" : one.name;
  CHECK(results.size() > 5);
  CHECK(failed == (careful ? "" : "--fail fsync:f:EIO"));
}

TEST_CASE("the same storage code runs on the real disk") {
  const test::Sandbox box;
  start_old(*sim::disk_fs(box.path()));
  CHECK(box.read("f") == "old");
  CHECK_THROWS_WITH(sim::disk_fs(box.path("missing")), test::Has("missing"));
}

TEST_CASE("faster means outside the noise") {
  using result::Timing;
  CHECK(is_faster(Timing{{1, 2, 3, 4}}, Timing{{5, 6, 7, 8}}));
  CHECK_FALSE(is_faster(Timing{{5, 6, 7, 8}}, Timing{{1, 2, 3, 4}}));
  CHECK_FALSE(is_faster(Timing{{1, 2, 3}}, Timing{{5, 6, 7}}));
  CHECK_FALSE(is_faster(Timing{{1, 3, 5, 7, 9}}, Timing{{2, 4, 6, 8, 10}}));
  CHECK_FALSE(is_faster(Timing{{1000, 1001, 1002, 1003}}, Timing{{1004, 1005, 1006, 1007}}));
}

}  // namespace walcrash::explore
