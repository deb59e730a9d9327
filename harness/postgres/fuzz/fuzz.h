// Crashes PostgreSQL in generated SQL until the time is over, or there is a new finding.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "walcrash/postgres/request.h"

namespace walcrash::postgres {

struct Fuzzed {
  // Its first result sums up the run. Each other has the findings of one cause, on a shrunk input.
  scenario::Outcome outcome;
  // The scripts of the findings; if there is none, that of the input which reached most.
  std::vector<Script> scripts;
};

struct FuzzListener {
  std::function<void(std::string_view)> progress;
  std::function<void(std::string_view)> news;  // a line, as soon as there is a finding
};

// `name` is the outcome's. It also goes into the seed, so that shards differ.
Fuzzed fuzz(const Request& request, const std::string& bin, const std::string& name,
            const FuzzListener& listener);

}  // namespace walcrash::postgres
