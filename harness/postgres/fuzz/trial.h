// Runs one input of the fuzzer as `postgres --sql` would.
#pragma once

#include "walcrash/postgres/cluster.h"
#include "walcrash/postgres/fuzz/input.h"
#include "walcrash/postgres/fuzz/reach.h"
#include "walcrash/postgres/request.h"

namespace walcrash::postgres {

// The input's script, with its options. `file` names it in marks.
Script script_for(const FuzzInput& input, const std::string& file);

// The facts that the request's own options make; see steps.txt.
std::string facts_of(const Request& request);

// What `postgres --sql FILE` takes to run it in the same way.
std::string options_text(const Request& request, const FuzzInput& input);

struct FuzzTrial {
  scenario::Outcome outcome;
  Reach reach;

  // The first that is not known, and whose cause passes `wanted`; or null.
  const result::Finding* finding(const std::function<bool(const std::string&)>& wanted) const;
};

// Only with `repair` are syncs tried that would fix a finding.
FuzzTrial try_script(const Request& request, Script script, Cluster& cluster, double seconds,
                     bool repair = false);

}  // namespace walcrash::postgres
