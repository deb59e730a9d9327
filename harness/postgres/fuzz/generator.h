// Writes the fuzzer's inputs from the steps of steps.txt. One seed gives the same on every machine.
#pragma once

#include <cstdint>
#include <random>

#include "walcrash/postgres/fuzz/input.h"

namespace walcrash::postgres {

class Generator {
 public:
  // `given` are the facts that the user's own options make, as in "+level +minimal".
  Generator(std::uint64_t seed, unsigned version, const std::string& given = {});

  // A new input, or one of `corpus` with steps dropped and added. All its steps are valid.
  FuzzInput next(const std::vector<FuzzInput>& corpus);

 private:
  struct Template {
    std::uint64_t weight = 0;
    FuzzStep step;
    std::uint64_t novelty = 0;  // on top of the weight, less each time that it is taken
  };

  std::uint64_t below(std::uint64_t count) { return random_() % count; }
  FuzzStep instance_of(FuzzStep step);
  void add(bool option, std::uint64_t count, Facts& facts, FuzzInput& input);

  std::mt19937_64 random_;
  Facts start_;
  std::vector<Template> options_;
  std::vector<Template> statements_;
};

}  // namespace walcrash::postgres
