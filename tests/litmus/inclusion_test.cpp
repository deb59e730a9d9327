// The portable models allow, at every moment, each state that the models of ext4, XFS and Btrfs do.
#include <iostream>

#include "oracle/properties.h"
#include "oracle/random.h"
#include "oracle/state.h"
#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/litmus/random_case.h"
#include "walcrash/litmus/trace_builder.h"
#include "walcrash/sim/state/states.h"

namespace walcrash::litmus {
namespace {

constexpr std::size_t kMostStates = 400;  // of one moment

// No filesystem leaves that, and it could not be put on disk for a checker.
bool has_directory_twice(const trace::Trace& trace, const oracle::State& state) {
  std::set<trace::InodeId> named;
  for (const auto& [directory, node] : state.nodes) {
    for (const auto& [name, inode] : node.entries) {
      if (trace.inodes[inode].type != trace::FileType::kDirectory) continue;
      if (!named.insert(inode).second) return true;
    }
  }
  return false;
}

// Holds traces to: ext4, xfs, btrfs ⊆ mainstream ⊆ linux ⊆ posix.
class Inclusions {
 public:
  void check(const sim::TracePtr& trace, std::uint32_t sector) {
    for (std::size_t events = 0; events <= trace->events.size(); ++events) {
      INFO("after " << events << " events of\n" << oracle::describe(*trace));
      std::map<std::string, std::set<std::uint64_t>> states;
      for (const model::Model& model : models_) {
        std::set<std::uint64_t>& found = states[model.name];
        const auto collect = [&](sim::View& view) {
          const oracle::State state = oracle::read_state(view);
          if (has_directory_twice(*trace, state)) FAIL(model.name << ": " << describe(state));
          found.insert(oracle::fingerprint(state));
          return found.size() <= kMostStates;
        };
        if (!sim::for_each_state(trace, model, sector, events, collect)) return;
      }
      std::set<std::uint64_t> of_the_three;
      for (const char* name : {"ext4", "xfs", "btrfs"}) of_the_three.merge(states[name]);
      REQUIRE(std::ranges::includes(states["mainstream"], of_the_three));
      REQUIRE(std::ranges::includes(states["linux"], states["mainstream"]));
      REQUIRE(std::ranges::includes(states["posix"], states["linux"]));
      ++moments_;
      three_ += of_the_three.size();
      mainstream_ += states["mainstream"].size();
      portable_ += states["linux"].size();
    }
  }

  void check(const Program& workload) {
    TraceBuilder builder(workload.start);
    for (const Operation& op : workload.ops) builder.add(op);
    check(builder.trace(), sim::kBlockSize);
  }

  // "Little else" is at most one state in twenty.
  void check_totals(std::size_t least_moments) const {
    std::cout << moments_ << " moments: " << three_ << " states of the three, " << mainstream_
              << " of mainstream, " << portable_ << " of linux\n";
    CHECK(moments_ >= least_moments);
    CHECK(20 * (mainstream_ - three_) <= three_);
    CHECK(portable_ > mainstream_);
  }

 private:
  std::size_t moments_ = 0;
  std::size_t three_ = 0;
  std::size_t mainstream_ = 0;
  std::size_t portable_ = 0;
  std::vector<model::Model> models_ =
      model::load_all({"posix", "linux", "mainstream", "ext4", "xfs", "btrfs"});
};

void check_random_workloads(std::uint64_t count) {
  Inclusions inclusions;
  for (std::uint64_t seed = 0; seed < count; ++seed) inclusions.check(random_case(seed).workload);
  inclusions.check_totals(5 * count);
}

// These have what workloads lack: syncs that overlap other calls, and syncs that fail.
void check_random_traces(std::uint64_t count) {
  Inclusions inclusions;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const std::string bytes = oracle::seeded_bytes(seed, oracle::kCaseBytes);
    oracle::Choices choices(bytes);
    inclusions.check(std::make_shared<trace::Trace>(oracle::random_trace(choices, 12)),
                     seed % 4 == 0 ? 512 : sim::kBlockSize);
  }
  inclusions.check_totals(5 * count);
}

}  // namespace

TEST_CASE("mainstream gives the answer that ext4, XFS and Btrfs share") {
  for (const Case& test : builtin_litmus_tests()) {
    INFO(test.name);
    const auto safe = [&](const char* model) { return test.claim->expected(model).value(); };
    CHECK(safe("mainstream") == (safe("ext4") && safe("xfs") && safe("btrfs")));
  }
}

TEST_CASE("the portable models include the filesystems' on the litmus tests") {
  Inclusions inclusions;
  for (const Case& test : builtin_litmus_tests()) inclusions.check(test.workload);
  inclusions.check_totals(150);
}

TEST_CASE("the portable models include the filesystems' on the workloads that shaped a rule") {
  Inclusions inclusions;
  for (const Case& one : load_cases({test::source_path("corpora/observations/surprises.litmus")})) {
    inclusions.check(one.workload);
  }
  inclusions.check_totals(60);
}

TEST_CASE("a directory that is exchanged with a new name keeps one name") {
  Inclusions().check(parse_cases("start d/\ndo create b\ndo exchange d b", "t").at(0).workload);
}

TEST_CASE("the portable models include the filesystems' on random traces", "[slow]") {
  check_random_workloads(100);
  check_random_traces(150);
}

TEST_CASE("the portable models include the filesystems' on many random traces", "[.full]") {
  check_random_workloads(2000);
  check_random_traces(4000);
}

}  // namespace walcrash::litmus
