// What a review says, and in which order. A Page gives it the form of a mail or of Markdown.
#include "walcrash/report/vet.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"
#include "walcrash/base/version.h"
#include "walcrash/report/escape.h"
#include "walcrash/report/facts.h"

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

std::string_view sign_of(const SequenceLine& line) {
  constexpr std::array<std::string_view, 4> kSigns{"  ", "- ", "+ ", "  ..."};
  return kSigns.at(static_cast<std::size_t>(line.side));
}

// Takes up to `width` characters from the start of `text`, which is valid UTF-8.
std::string_view take_columns(std::string_view& text, std::size_t width) {
  std::size_t end = 0;
  for (std::size_t i = 0; i < width && end < text.size(); ++i) end += utf8_length(text.substr(end));
  const std::string_view start = text.substr(0, end);
  text.remove_prefix(end);
  return start;
}

// Cuts every line that is too long, and indents what follows the cut.
std::string cut_lines(std::string_view lines, std::size_t indent) {
  std::string out;
  for (std::string_view line : lines_of(lines)) {
    while (line.ends_with(' ')) line.remove_suffix(1);
    out.append(take_columns(line, kMailWidth)).append("\n");
    while (!line.empty()) {
      out.append(indent, ' ').append(take_columns(line, kMailWidth - indent)).append("\n");
    }
  }
  return out;
}

std::string filled(std::string_view lead, std::string_view text) {
  return cut_lines(wrap(lead, text, kMailWidth), columns(lead));
}

// The shell joins lines that end in a backslash, even within a word, but not within single quotes:
// those are closed before a break, and opened again after it.
std::string broken_command(std::string_view lead, std::string_view command) {
  const std::string safe = printable(command);
  std::string out(lead);
  std::size_t room = kMailWidth - columns(lead);
  bool quoted = false;
  std::string_view rest = safe;
  while (columns(rest) > room) {
    std::string_view beyond = rest;
    std::string_view part = take_columns(beyond, room - 2);
    if (const std::size_t space = part.rfind(' '); space != std::string_view::npos) {
      part = part.substr(0, space + 1);
    }
    if (part.ends_with('\\')) part.remove_suffix(1);
    for (std::size_t i = 0; i < part.size(); ++i) {
      if (part[i] == '\'') quoted = !quoted;
      if (part[i] == '\\' && !quoted) ++i;
    }
    out.append(part).append(quoted ? "'\\\n'" : "\\\n");
    rest.remove_prefix(part.size());
    room = kMailWidth - 1;
  }
  return out.append(rest).append("\n");
}

// The parts that a review is made of, in each of its two forms. Every text may hold any bytes.
class Page {
 public:
  Page() = default;
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;
  virtual ~Page() = default;

  virtual void heading(std::string_view text) = 0;
  virtual void paragraph(std::string_view text) = 0;
  // A paragraph that starts with a label which stands out.
  virtual void point(std::string_view label, std::string_view text) = 0;
  virtual void facts(const std::vector<Fact>& facts) = 0;
  virtual void table(const Grid& grid) = 0;
  virtual void diff(std::span<const result::SequenceLine> lines) = 0;

  std::string take() { return std::move(text_); }

 protected:
  // Adds whole lines, after an empty one.
  void add(std::string_view block) { text_.append(text_.empty() ? "" : "\n").append(block); }

 private:
  std::string text_;
};

class MailPage : public Page {
 public:
  void heading(std::string_view text) override {
    const std::size_t length = std::min(columns(printable(text)), kMailWidth);
    add(filled("", text) + std::string(length, '-') + "\n");
  }

  void paragraph(std::string_view text) override { add(filled("", text)); }

  void point(std::string_view label, std::string_view text) override {
    add(filled(fmt::format("{}: ", label), text));
  }

  void facts(const std::vector<Fact>& facts) override {
    std::string block;
    for (const Fact& fact : facts) {
      const std::string lead = fmt::format("  {:<9}", fact.label);
      block += fact.label == "replay" || fact.label == "confirm" ? broken_command(lead, fact.text)
                                                                 : filled(lead, fact.text);
    }
    add(block);
  }

  // A table that is too wide becomes a paragraph for each row.
  void table(const Grid& grid) override {
    std::string block = text(grid, {});
    if (std::ranges::any_of(lines_of(block),
                            [](auto line) { return columns(line) > kMailWidth; })) {
      block.clear();
      for (const std::vector<GridCell>& row : grid.rows) {
        std::vector<std::string> cells;
        for (std::size_t i = 1; i < row.size(); ++i) {
          if (!row[i].text.empty()) cells.push_back(grid.headings[i] + " " + row[i].text);
        }
        block += filled("* ", fmt::format("{}: {}", row.front().text, fmt::join(cells, ", ")));
      }
    }
    add(block);
  }

  void diff(std::span<const SequenceLine> lines) override {
    std::string block;
    for (const SequenceLine& line : lines) block += filled(sign_of(line), line.text);
    add(block);
  }
};

class MarkdownPage : public Page {
 public:
  void heading(std::string_view text) override { add("### " + markdown_text(text) + "\n"); }

  void paragraph(std::string_view text) override { add(markdown_text(text) + "\n"); }

  void point(std::string_view label, std::string_view text) override {
    add(fmt::format("**{}:** {}\n", label, markdown_text(text)));
  }

  void facts(const std::vector<Fact>& facts) override {
    std::string block;
    for (const Fact& fact : facts) {
      const std::string lead = fmt::format("{:<9}", fact.label);
      block += fact.verbatim ? lead + printable(fact.text) + "\n"
                             : wrap(lead, fact.text, TextStyle().width);
    }
    add(markdown_block(block));
  }

  void table(const Grid& grid) override { add(markdown(grid)); }

  void diff(std::span<const SequenceLine> lines) override {
    std::string block;
    for (const SequenceLine& line : lines)
      block.append(sign_of(line)) += printable(line.text) + "\n";
    std::string fenced = markdown_block(block);
    const std::size_t language = fenced.find_first_not_of('`');
    add(fenced.replace(language, fenced.find('\n') - language, "diff"));
  }
};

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
  if (!scenario.settings.empty())
    page.point("its own settings", fmt::to_string(fmt::join(scenario.settings, " ")));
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
  return scenario.error || !scenario.findings.empty() || !scenario.counts.empty() ||
         !scenario.settings.empty() || !scenario.sequence.empty() ||
         !scenario.warnings.baseline.empty() || !scenario.warnings.patched.empty() ||
         !scenario.limits.baseline.empty() || scenario.coverage != result::Verdict::kProved;
}

std::vector<Fact> what_was_tested(const result::Review& review) {
  std::vector<Fact> lines;
  const auto add = [&](std::string_view label, const std::string& build,
                       const result::Tested& tested) {
    lines.push_back({label, build});
    if (!program_text(tested).empty()) lines.push_back({"", program_text(tested)});
  };
  add("baseline", review.builds.baseline, review.tested.baseline);
  add("patched", review.builds.patched, review.tested.patched);
  lines.push_back({"by", fmt::format("walcrash {}", version())});
  return lines;
}

void add_times(Page& page, const result::Review& review) {
  Grid times{.headings = {"scenario", "baseline", "patched", "the patch is"}};
  std::size_t rounds = 0;
  for (const ScenarioReview& scenario : review.scenarios) {
    if (!scenario.times) continue;
    const auto cell = [](const result::Timing& timing) {
      return GridCell{fmt::format("{:.3f} s ({:.3f})", timing.median(), timing.spread())};
    };
    times.rows.push_back({{scenario.name},
                          cell(scenario.times->baseline),
                          cell(scenario.times->patched),
                          {speed_text(*scenario.times)}});
    rounds = scenario.times->patched.seconds.size();
  }
  if (times.rows.empty()) return;
  page.paragraph(
      fmt::format("The whole workload, unrecorded, in {}: the median of {} runs of each build, in "
                  "turns, and in "
                  "brackets the slowest less the fastest.",
                  review.timed_in, rounds));
  page.table(times);
}

std::string write(Page& page, const result::Review& review) {
  page.paragraph("walcrash vet: " + conclusion(review));
  page.facts(what_was_tested(review));
  for (const std::string& note : review.notes) page.paragraph(note);
  page.table(grid(review));
  add_times(page, review);
  for (const ScenarioReview& scenario : review.scenarios) {
    if (has_news(scenario)) add_scenario(page, scenario);
  }
  page.paragraph("Each verdict speaks of one recorded run, and not of code that it never reached.");
  return page.take();
}

}  // namespace

std::string mail(const result::Review& review) {
  MailPage page;
  return write(page, review);
}

std::string markdown(const result::Review& review) {
  MarkdownPage page;
  return write(page, review);
}

Grid grid(const result::Review& review) {
  Grid grid{.headings = {"scenario", "model", "rung", "baseline", "patched", "calls", "syncs"}};
  for (const ScenarioReview& scenario : review.scenarios) {
    if (scenario.error)
      grid.rows.push_back({{scenario.name}, {""}, {""}, {""}, {"error", Tone::kBad}});
    for (const auto& [model, verdict] : scenario.verdicts) {
      grid.rows.push_back({{scenario.name},
                           {model},
                           {std::string(rung_name(scenario.cover))},
                           verdict_cell(verdict.baseline),
                           verdict_cell(verdict.patched),
                           {change_text(scenario.calls)},
                           {change_text(scenario.syncs)}});
    }
  }
  return grid;
}

std::string speed_text(const result::Builds<result::Timing>& times) {
  const double change = 100 * ((times.patched.median() / times.baseline.median()) - 1);
  if (is_faster(times.patched, times.baseline)) return fmt::format("{:.0f}% faster", -change);
  return is_faster(times.baseline, times.patched) ? fmt::format("{:.0f}% slower", change)
                                                  : "within the noise";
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
