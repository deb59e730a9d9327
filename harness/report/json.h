// Results as JSON, and back. docs/reports.md lists the keys.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "walcrash/result/shards.h"

namespace walcrash::report {

using Json = nlohmann::ordered_json;

// {"verdict": ..., "results": [...]}. A byte that is not UTF-8 becomes the four characters \xNN;
// all else reads back as it was.
Json json(std::span<const result::Result> results);

// Everything but Result::calls, which is as long as the trace.
Json json(const result::Result& result);
Json json(const result::Finding& finding);
Json json(const result::Call& call);
Json json(const result::Tested& tested);
Json json(const result::MatrixEntry& entry);
Json json(const result::Assignment& assignment);

// Indented, with a final line end. Stray bytes in any string or key of `document` become \xNN.
std::string file_text(const Json& document);

// The reverse, for the JSON report of any verb with results. Throws an Error that names `file`, and
// the line or the key at fault.
result::ShardReport parse_report(std::string_view text, const std::string& file);
// The same for a file of up to 64 MiB.
result::ShardReport load_report(const std::string& file);

}  // namespace walcrash::report
