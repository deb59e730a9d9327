// One [[rule]] of a model file, read and written.
#pragma once

#include <string>

#include "walcrash/base/toml.h"
#include "walcrash/model/model.h"

namespace walcrash::model {

// Leaves `origin` empty. Refuses a rule that could never apply.
Rule read_rule(const TomlValue& table);

// The line of a model file that gives this body, as in `hazard = "stale-bytes"`.
std::string body_text(const Rule& rule);

// A file that gives the same model, and extends none.
std::string file_text(const Model& model);

}  // namespace walcrash::model
