// The same scenarios on a baseline and on a patched build.
#pragma once

#include <string>

#include "walcrash/result/review.h"
#include "walcrash/scenario/scenario.h"

namespace walcrash::vet {

// Calls its argument with the scenarios for a build, which can be run until it returns.
using ScenarioSource =
    std::function<void(const std::function<void(const std::vector<scenario::Scenario>&)>&)>;

struct Request {
  result::Builds<std::string> builds;
  result::Builds<ScenarioSource> sources;
  std::string timed_in;  // empty for no timing
  unsigned rounds = 9;
};

// Runs the scenarios on each build, which they get as $WALCRASH_BUILD. Each search goes on past its
// findings, so that an old one cannot hide a new one. Where the builds' calls differ, each is
// recorded twice more, to leave out what differs between its own runs.
result::Review review(const Request& request, const scenario::Listener& listener);

// The review's scenarios are the findings of `exploration`, which ran on the patched build alone
// and whose first result sums it up. What that left open, or the review did not see again, makes
// the review bounded.
void add_exploration(const scenario::Outcome& exploration, result::Review& review);

// The absolute path, since scenarios run elsewhere. Throws Error if there is nothing: a suite that
// puts it on PATH would test the system's program.
std::string suite_build(const std::string& argument);

// Findings are matched by their model and their fingerprint. One of the baseline does not excuse
// one of the patched build if it alone is accepted, or if it alone took an added run. Where the
// patched build has one that may hide others, nothing is called fixed, and the coverage is bounded.
result::ScenarioReview compare(const scenario::Outcome& baseline, const scenario::Outcome& patched);

}  // namespace walcrash::vet
