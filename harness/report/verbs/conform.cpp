// The report of `conform`.
#include <algorithm>

#include <fmt/format.h>

#include "walcrash/base/text.h"
#include "walcrash/report/verbs/report.h"

namespace walcrash::report {
namespace {

using conform::Conformance;
using conform::Trial;

std::size_t forbidden_count(const Conformance& conformance) {
  std::size_t count = 0;
  for (const litmus::Case& one : conformance.disagreements) count += one.sightings.size();
  return count;
}

// As a case that `conform` can run again.
std::string case_text(const litmus::Case& one) {
  const std::string text = litmus::observation_text(one);
  std::string out = "\n";
  for (const std::string_view line : lines_of(text)) out += "    " + printable(line) + "\n";
  return out;
}

std::string conformance_headline(const Trial& trial, const Conformance& conformance) {
  const std::size_t forbidden = forbidden_count(conformance);
  return fmt::format("{} against the model {}: {}", trial.filesystem, printable(conformance.model),
                     forbidden == 0 ? "every state seen is allowed"
                                    : counted(forbidden, "state") + " NOT allowed");
}

std::string conformance_text(const Trial& trial, const Conformance& conformance) {
  std::string out = conformance_headline(trial, conformance) + "\n";
  out += fmt::format("  {}, {}, {}\n", counted(conformance.workloads, "workload"),
                     trial.images > 0 ? counted(trial.images, "crash image") : "recorded earlier",
                     counted(conformance.trees, "different state"));
  if (conformance.allowed > 0) {
    out += fmt::format("  seen: {} of the {} that the model allows ({}%)",
                       conformance.allowed_and_seen, counted(conformance.allowed, "state"),
                       100 * conformance.allowed_and_seen / conformance.allowed);
    const std::size_t unlisted = conformance.workloads - conformance.listed_workloads;
    if (unlisted > 0)
      out += fmt::format(", apart from {} with too many", counted(unlisted, "workload"));
    out += "\n";
  }
  for (const litmus::Case& one : conformance.disagreements) out += case_text(one);
  return conformance.disagreements.empty() ? out : out + "\n";
}

Json conformance_json(const Trial& trial, const Conformance& conformance) {
  Json::array_t forbidden;
  for (const litmus::Case& one : conformance.disagreements) {
    for (const litmus::Sighting& seen : one.sightings) {
      forbidden.emplace_back(Json{{"case", one.name},
                                  {"tree", litmus::listing_text(seen.tree)},
                                  {"after", {seen.first, seen.last}}});
    }
  }
  Json::array_t damage;
  for (const auto& [workload, why] : trial.damage) {
    damage.emplace_back(Json{{"case", workload.name}, {"why", why}});
  }
  return {{"filesystem", trial.filesystem},     {"model", conformance.model},
          {"workloads", conformance.workloads}, {"images", trial.images},
          {"states", conformance.trees},        {"listed_workloads", conformance.listed_workloads},
          {"allowed", conformance.allowed},     {"allowed_and_seen", conformance.allowed_and_seen},
          {"not_allowed", forbidden},           {"damage", damage}};
}

std::string damage_text(const Trial& trial) {
  std::string out;
  for (const auto& [workload, why] : trial.damage) {
    out += fmt::format("{} did NOT recover from a crash {}\n{}\n", trial.filesystem, printable(why),
                       case_text(workload));
  }
  return out;
}

}  // namespace

std::string trial_text(const Trial& trial) {
  std::string out;
  for (const Conformance& one : trial.conformances) out += conformance_text(trial, one);
  return out + damage_text(trial);
}

Report report_of(std::span<const Trial> trials) {
  Json::array_t results;
  Grid grid{.headings = {"filesystem", "model", "states", "not allowed", "not recovered"}};
  std::vector<TestCase> cases;
  for (const Trial& trial : trials) {
    for (const Conformance& one : trial.conformances) {
      results.push_back(conformance_json(trial, one));
      grid.rows.push_back({{trial.filesystem},
                           {one.model},
                           {std::to_string(one.trees)},
                           {std::to_string(forbidden_count(one))},
                           {std::to_string(trial.damage.size())}});
      cases.push_back({.name = trial.filesystem + " against " + one.model,
                       .detail = conformance_text(trial, one) + damage_text(trial)});
      if (one.disagreements.empty() && trial.damage.empty()) continue;
      cases.back().status = TestCase::Status::kFailed;
      cases.back().message =
          trial.damage.empty() ? conformance_headline(trial, one) : "it did not recover";
    }
  }
  const bool conforms = std::ranges::all_of(trials, &Trial::conforms);
  return {.exit_code = conforms ? 0 : 1,
          .json = {{"conforms", conforms}, {"results", results}},
          .grids = {grid},
          .cases = cases};
}

}  // namespace walcrash::report
