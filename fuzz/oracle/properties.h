// What the simulator and the search must have in common with the brute force. Each check throws an
// Error that shows the case and the disagreement.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "oracle/brute_force.h"
#include "oracle/random.h"
#include "walcrash/base/error.h"
#include "walcrash/sim/state/states.h"

namespace walcrash::oracle {

struct Case {
  sim::TracePtr trace;
  model::Model model;
  std::uint32_t sector = 4096;
  std::uint64_t seed = 0;  // of its checkers
  Enumeration truth;       // covers the whole trace

  template <typename... Args>
  [[noreturn]] void refute(fmt::format_string<Args...> format, Args&&... args) const {
    throw Error(fmt::format(format, std::forward<Args>(args)...) + "\n" + text());
  }

  std::string text() const;
};

// How many bytes make a case of the full length.
constexpr std::size_t kCaseBytes = 192;
// How many come before those of the first event.
constexpr std::size_t kCaseHeaderBytes = 40;

// The trace ends before more than `most_free` changes are in flight. The model is random too,
// unless one is given.
Case random_case(Choices choices, std::size_t most_free,
                 const std::optional<model::Model>& model = {});

// At every moment, the simulator's states are the brute force's.
void check_states(const Case& given);
// Every moment's states are among those of the crash points.
void check_crash_points(const Case& given);
// View::differences covers every difference, and View::data_ranges all data.
void check_differences(const Case& given);

// The search meets every outcome of a random checker, and no other: pruned or not, on one thread
// or two.
void check_outcomes(const Case& given);
// Each state lies in exactly one class, and the checker reads the same all through a class.
void check_partition(const Case& given);
// When some outcomes fail, the verdict is a violation, and its state is real, fails and is minimal.
void check_findings(const Case& given);
// An observer's verdict is what its definition gives.
void check_observer(const Case& given);
// A prover that remembers one model's answers is right about another, and about a dropped sync.
void check_reuse(const Case& given);

// Each rung tries only allowed states, keeps its promise, and is covered or proved as it should be:
// `edges` meets a state for any three facts that some state has.
void check_rungs(const Case& given);
// A search that --bound or the time ends has kept the promises that it reports.
void check_bounded(const Case& given);
// The pass at 512 bytes meets every state with up to two losses.
void check_fine_tears(const Case& given);
// The shards of each rung keep its promise together, and merge into the verdict of one run.
void check_shards(const Case& given);

// Each way to fail is a finding, and only with all of them accepted is there no violation.
void check_accepted(const Case& given);
// With a repair of which it is said that every state passes, every state passes.
void check_repairs(const Case& given);
// With a second crash, the search meets all that a recovery can see after either, and no more.
void check_second_crash(const Case& given);

}  // namespace walcrash::oracle
