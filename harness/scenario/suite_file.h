// Suite files: TOML, with a [[scenario]] table for each scenario. docs/suites.md lists the keys.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "walcrash/scenario/scenario.h"

namespace walcrash::scenario {

// At least one scenario, each with its own name. They start from `base`: a key replaces the models
// or the limit that it has there, unless the command line gave it. `path` names the text in errors,
// which give the line, and is the base for the files that it mentions.
std::vector<Scenario> parse_suite(std::string_view text, const std::string& path,
                                  const Settings& base = {});

std::vector<Scenario> load_suite(const std::string& path, const Settings& base = {});

}  // namespace walcrash::scenario
