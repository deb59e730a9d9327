// Crashes real filesystems, and holds what each did against models: `walcrash conform`.
#pragma once

#include <functional>
#include <optional>

#include "walcrash/conform/conformance.h"

namespace walcrash::conform {

struct Request {
  std::vector<std::string> filesystems;  // names, or "all"
  std::vector<std::string> models;       // empty for each filesystem's own
  std::vector<std::string> cases;        // litmus tests or files
  std::optional<std::uint64_t> random;   // how many random workloads
  bool pairs = false;                    // also every pair of calls, with each kind of sync
  std::uint64_t seed = 1;
  unsigned runs = 2;
  bool no_litmus = false;
  bool recorded = false;  // run nothing: the cases hold what was seen
  std::function<void(std::string_view)> progress;
};

struct Trial {
  // A crash that the filesystem did not recover from, which no model allows.
  struct Damage {
    litmus::Case workload;
    std::string why;
  };

  std::string filesystem;
  std::size_t images = 0;  // none if the states were recorded earlier
  std::vector<Damage> damage;
  std::vector<Conformance> conformances;  // one for each model

  bool conforms() const;
};

// Calls `ended` for each filesystem in turn. Returns the cases, with all that was seen of them.
std::vector<litmus::Case> run_trials(const Request& request,
                                     const std::function<void(Trial)>& ended);

}  // namespace walcrash::conform
