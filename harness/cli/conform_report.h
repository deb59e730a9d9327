// What `walcrash conform` says of each filesystem.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "walcrash/cli/outputs.h"
#include "walcrash/conform/conformance.h"

namespace walcrash::cli {

struct Trial {
  // A crash that the filesystem did not recover from, which no model allows.
  struct Damage {
    litmus::Case workload;
    std::string why;
  };

  std::string filesystem;
  std::size_t images = 0;  // none if the states were recorded earlier
  std::vector<Damage> damage;
  std::vector<conform::Conformance> conformances;  // one for each model

  bool conforms() const;
};

std::string trial_text(const Trial& trial);
Extras trial_extras(std::span<const Trial> trials);

}  // namespace walcrash::cli
