// What `models` prints.
#include <algorithm>

#include <fmt/format.h>

#include "walcrash/base/text.h"
#include "walcrash/model/syntax.h"
#include "walcrash/report/verbs/report.h"

namespace walcrash::report {
namespace {

std::string rule_text(const model::Rule& rule, TextStyle style) {
  return "\n  " + paint(printable(rule.name), Tone::kStrong, style) + "\n" +
         wrap("    ", rule.says, style.width) +
         wrap("    rule:     ", model::body_text(rule), style.width) +
         wrap("    evidence: ", rule.evidence, style.width);
}

}  // namespace

std::string model_listing(std::span<const model::Model> models, TextStyle style) {
  std::string out;
  for (const model::Model& model : models) {
    out += wrap(fmt::format("{:<18}", model.name), model.summary, style.width);
  }
  return out +
         "\n`walcrash models NAME` explains one; `walcrash litmus` shows where they differ.\n";
}

std::string model_explanation(const model::Model& model, TextStyle style) {
  std::string out = wrap(printable(model.name) + ": ", model.summary, style.width);
  if (!model.extends.empty()) out += fmt::format("It extends {}.\n", printable(model.extends));
  // Its own rules first, since they are what sets it apart.
  std::vector<std::string> origins{model.name};
  for (const model::Rule& rule : model.rules) {
    if (std::ranges::find(origins, rule.origin) == origins.end()) origins.push_back(rule.origin);
  }
  for (const std::string& origin : origins) {
    std::string rules;
    for (const model::Rule& rule : model.rules) {
      if (rule.origin == origin) rules += rule_text(rule, style);
    }
    if (!rules.empty()) out += fmt::format("\nRules from {}:\n{}", printable(origin), rules);
  }
  return out;
}

}  // namespace walcrash::report
