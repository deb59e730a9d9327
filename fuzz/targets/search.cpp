// The simulator and the search against the brute force, on a random trace, model and checker.
#include <array>

#include "oracle/properties.h"
#include "target.h"

namespace walcrash::fuzz {

Shape shape() {
  return {.header = 1 + oracle::kCaseHeaderBytes, .record = oracle::kBytesPerEvent};
}

void run(std::string_view input) {
  constexpr std::size_t kMostFree = 7;
  constexpr std::array kProperties{
      oracle::check_states,   oracle::check_crash_points, oracle::check_differences,
      oracle::check_outcomes, oracle::check_partition,    oracle::check_findings,
      oracle::check_observer, oracle::check_reuse,        oracle::check_rungs,
      oracle::check_bounded,  oracle::check_fine_tears,   oracle::check_shards,
      oracle::check_accepted, oracle::check_repairs,      oracle::check_second_crash};
  oracle::Choices choices(input);
  const auto property = choices.pick(kProperties);
  property(oracle::random_case(choices, kMostFree));
}

}  // namespace walcrash::fuzz
