#include <algorithm>

#include <fmt/core.h>

#include "walcrash/base/text.h"
#include "walcrash/cli/outputs.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/model/model.h"
#include "walcrash/model/syntax.h"

namespace walcrash::cli {
namespace {

std::string listing(report::TextStyle style) {
  std::string out;
  for (const model::Model& model : model::load_all({"all"})) {
    out += report::wrap(fmt::format("{:<18}", model.name), model.summary, style.width);
  }
  return out +
         "\n`walcrash models NAME` explains one; `walcrash litmus` shows where they differ.\n";
}

std::string rule_text(const model::Rule& rule, report::TextStyle style) {
  return "\n  " + report::paint(printable(rule.name), report::Tone::kStrong, style) + "\n" +
         report::wrap("    ", rule.says, style.width) +
         report::wrap("    rule:     ", model::body_text(rule), style.width) +
         report::wrap("    evidence: ", rule.evidence, style.width);
}

std::string explanation(const model::Model& model, report::TextStyle style) {
  std::string out = report::wrap(printable(model.name) + ": ", model.summary, style.width);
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

}  // namespace

Verb models_verb() {
  auto name = std::make_shared<std::optional<std::string>>();
  return {
      .name = "models",
      .summary = "List the models, or explain the rules of one",
      .example = "walcrash models ext4",
      .options = {{.names = "NAME",
                   .help = "A model's name, or a model file",
                   .take = [name](const std::string& value) { *name = value; }}},
      .run =
          [name] {
            const report::TextStyle style = Outputs::style();
            print(*name ? explanation(model::load(**name), style) : listing(style));
            return 0;
          },
  };
}

}  // namespace walcrash::cli
