// Whether scenarios came out as expected.
#pragma once

#include <cstdint>
#include <span>

#include "walcrash/scenario/scenario.h"

namespace walcrash::scenario {

// From best to worst.
enum class Standing : std::uint8_t {
  kAsExpected,
  kUndecided,  // more time, or a higher rung, might yet give the expected verdict
  kUnexpected,
  kError,
};

// The worst of its results. Accepted findings count only if it is strict, or expects a violation.
result::Verdict verdict_of(const Outcome& outcome);

result::Verdict expected_verdict(const Outcome& outcome);

Standing standing_of(const Outcome& outcome);

// The highest --cover with which all would have been as expected, or none.
result::Rung passing_cover(std::span<const Outcome> outcomes);

// 0, 3, 1 or 2, by the worst standing.
int exit_code(std::span<const Outcome> outcomes);

}  // namespace walcrash::scenario
