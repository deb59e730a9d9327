// Holds what real filesystems did against a model.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "walcrash/litmus/case.h"
#include "walcrash/model/model.h"

namespace walcrash::conform {

// The sightings on `filesystem` that the model forbids, each cut down to the forbidden moments.
std::vector<litmus::Sighting> forbidden_sightings(const litmus::Case& observed,
                                                  const std::string& filesystem,
                                                  const model::Model& model);

struct Conformance {
  std::string model;
  std::size_t workloads = 0;
  std::size_t trees = 0;                    // the different ones seen, summed over the workloads
  std::vector<litmus::Case> disagreements;  // each with just its forbidden sightings

  // Of the workloads for which the model allows few enough trees to list them:
  std::size_t listed_workloads = 0;
  std::size_t allowed = 0;
  std::size_t allowed_and_seen = 0;
};

// Passes over a case that has no sighting on the filesystem.
Conformance conformance(std::span<const litmus::Case> cases, const std::string& filesystem,
                        const model::Model& model);

}  // namespace walcrash::conform
