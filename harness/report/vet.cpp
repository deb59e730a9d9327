// What a review says, and in which order. A Page gives it the form of a mail or of Markdown.
#include "walcrash/report/vet.h"

#include <fmt/ranges.h>

#include "walcrash/base/text.h"
#include "walcrash/report/vet_page.h"

namespace walcrash::report {
namespace {

using result::FindingChange;
using result::ScenarioReview;
using result::SequenceLine;
using Status = FindingChange::Status;

constexpr Caps kMailCaps{.items = 4, .output_lines = 8};
constexpr std::size_t kMostRows = 40;  // of a scenario's counts, and of its diff

std::string change_text(result::Builds<std::uint64_t> count) {
  if (count.baseline == count.patched) return std::to_string(count.baseline);
  return fmt::format("{} -> {}", count.baseline, count.patched);
}

void add_finding(Page& page, const FindingChange& change) {
  const result::Finding& finding = change.finding;
  page.point(status_name(change.status),
             fmt::format("{} (under {})", finding.cause, fmt::join(change.models, ", ")));
  std::vector<Fact> lines = facts(finding, kMailCaps);
  if (change.status != Status::kNew) {
    // Enough to tell two findings with one cause apart.
    std::erase_if(lines, [](const Fact& fact) {
      return fact.label != "known" && fact.label != "promise" && fact.label != "id";
    });
  }
  if (!change.run.empty()) lines.insert(lines.begin(), {"run", change.run});
  page.facts(lines);
}

void add_calls(Page& page, const ScenarioReview& scenario) {
  if (!scenario.counts.empty()) {
    Grid counts{.headings = {"call", "baseline", "patched"}};
    for (const auto& [call, count] : scenario.counts) {
      if (counts.rows.size() == kMostRows) break;
      counts.rows.push_back(
          {{call}, {std::to_string(count.baseline)}, {std::to_string(count.patched)}});
    }
    page.table(counts);
  }
  const std::span<const SequenceLine> lines = scenario.sequence;
  if (!lines.empty()) page.diff(lines.first(std::min(lines.size(), kMostRows)));
  if (std::max(lines.size(), scenario.counts.size()) > kMostRows) {
    page.paragraph("There are more differences; --json has them all.");
  }
}

void add_scenario(Page& page, const ScenarioReview& scenario) {
  page.heading(scenario.name);
  if (scenario.error) {
    page.point("error", "no verdict");
    std::vector<Fact> lines;
    for (const std::string_view line : lines_of(*scenario.error)) {
      lines.push_back({"", std::string(line)});
    }
    page.facts(lines);
  }
  for (const FindingChange& change : scenario.findings) add_finding(page, change);
  if (!scenario.error && scenario.covered != result::Rung::kAll) {
    page.point(fmt::format("patched rung {}", rung_name(scenario.covered)),
               fmt::format("{}{}", promise(scenario.covered),
                           scenario.findings.empty() && scenario.limits.patched.empty()
                               ? ""
                               : " That holds apart from the findings and limits here."));
  }
  for (const std::string& limit : scenario.limits.baseline) page.point("baseline limit", limit);
  for (const std::string& limit : scenario.limits.patched) page.point("patched limit", limit);
  for (const std::string& warning : scenario.warnings.baseline)
    page.point("baseline warning", warning);
  for (const std::string& warning : scenario.warnings.patched)
    page.point("patched warning", warning);
  add_calls(page, scenario);
}

bool has_news(const ScenarioReview& scenario) {
  return scenario.error || !scenario.findings.empty() || !scenario.sequence.empty() ||
         !scenario.warnings.baseline.empty() || !scenario.warnings.patched.empty() ||
         !scenario.limits.baseline.empty() || scenario.coverage != result::Verdict::kProved;
}

std::string write(Page& page, const result::Review& review) {
  page.paragraph("walcrash vet: " + conclusion(review));
  page.facts({{"baseline", review.builds.baseline}, {"patched", review.builds.patched}});
  page.table(grid(review));
  for (const ScenarioReview& scenario : review.scenarios) {
    if (has_news(scenario)) add_scenario(page, scenario);
  }
  page.paragraph("Each verdict speaks of one recorded run, and not of code that it never reached.");
  return page.take();
}

}  // namespace

std::string mail(const result::Review& review) {
  return write(*mail_page(), review);
}

std::string markdown(const result::Review& review) {
  return write(*markdown_page(), review);
}

Grid grid(const result::Review& review) {
  Grid grid{.headings = {"scenario", "model", "baseline", "patched", "calls", "syncs"}};
  for (const ScenarioReview& scenario : review.scenarios) {
    if (scenario.error) grid.rows.push_back({{scenario.name}, {""}, {""}, {"error", Tone::kBad}});
    for (const auto& [model, verdict] : scenario.verdicts) {
      grid.rows.push_back({{scenario.name},
                           {model},
                           verdict_cell(verdict.baseline),
                           verdict_cell(verdict.patched),
                           {change_text(scenario.calls)},
                           {change_text(scenario.syncs)}});
    }
  }
  return grid;
}

std::string conclusion(const result::Review& review) {
  std::string text = fmt::format(
      "{}, {} fixed, {} unchanged.", counted(count_findings(review, Status::kNew), "new finding"),
      count_findings(review, Status::kFixed), count_findings(review, Status::kUnchanged));
  if (const std::size_t errors = count_errors(review); errors > 0) {
    text += fmt::format(" {} ended in an error.", counted(errors, "scenario"));
  }
  if (verdict_of(review) == result::Verdict::kBounded) {
    text += " The patched build was only bounded, so a new finding may have been missed.";
  }
  if (verdict_of(review) == result::Verdict::kCovered) {
    text += " Only the crash states of a lower rung were asked for.";
  }
  return text;
}

}  // namespace walcrash::report
