#include "walcrash/report/text.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "walcrash/base/text.h"
#include "walcrash/report/facts.h"

namespace walcrash::report {
namespace {

constexpr Caps kCaps{.items = 6, .output_lines = 12};
constexpr std::size_t kMostFindings = 10;  // in full, for one result; the rest get a line each

Tone label_tone(std::string_view label) {
  if (label == "lost") return Tone::kBad;
  if (label == "repair") return Tone::kGood;
  return label == "limit" || label == "warning" ? Tone::kWarning : Tone::kFaint;
}

std::string title_lines(std::string_view title, TextStyle style) {
  std::string lines = wrap("", title, style.width);
  lines.pop_back();
  return paint(lines, Tone::kStrong, style) + "\n";
}

// One of many that are named by their faults. The first run has shown what the workload does.
bool is_added_run(const result::Result& result) {
  return std::ranges::any_of(result.scope.faults, [&](const std::string& fault) {
    return result.name == fault || result.name.ends_with(", " + fault);
  });
}

// What an added run's scope has that the first's does not. A finding tells the schedule itself.
std::vector<Fact> news(const result::Result& result, std::vector<Fact> scope) {
  const bool is_window = result.scope.faults.back().starts_with("window ");
  std::vector<Fact> kept;
  std::string_view label;
  for (Fact& fact : scope) {
    if (!fact.label.empty()) label = fact.label;
    const bool of_window = label == "held" || label == "inside" || label == "until";
    if (label == "limit" || (label == "rung" && result.verdict != result::Verdict::kCovered) ||
        (label == "warning" && is_window) || (of_window && result.violations.empty())) {
      kept.push_back(std::move(fact));
    }
  }
  return kept;
}

// Writes results one after another, leaving out what an earlier one has shown.
class Writer {
 public:
  explicit Writer(TextStyle style) : style_(style) {}

  std::string result(const result::Result& result) {
    std::string out = headline(result, style_);
    std::vector<Fact> scope = facts(result, kCaps);
    if (is_added_run(result)) {
      scope = news(result, std::move(scope));
      last_scope_.clear();
    }
    if (scope != last_scope_) out += text(scope, style_);
    last_scope_ = std::move(scope);
    for (std::size_t i = 0; i < result.violations.size(); ++i) out += finding(result, i);
    return out;
  }

 private:
  std::string finding(const result::Result& result, std::size_t index) {
    const result::Finding& finding = result.violations[index];
    const std::size_t all = result.violations.size();
    const std::string title =
        all == 1 ? "Finding" : fmt::format("Finding {} of {}", index + 1, all);
    const auto [first, is_new] =
        shown_.try_emplace({result.name, finding.fingerprint}, result.model);
    if (!is_new && first->second != result.model) {
      return wrap("  ", fmt::format("{}: {}, as under {}", title, finding.cause, first->second),
                  style_.width);
    }
    if (index >= kMostFindings) return title_lines(title + ": " + finding.cause, style_);
    return "\n" + text(finding, title, style_);
  }

  TextStyle style_;
  std::vector<Fact> last_scope_;
  std::map<std::pair<std::string, std::string>, std::string> shown_;  // name, fingerprint: model
};

}  // namespace

std::string text(std::span<const Fact> facts, TextStyle style) {
  std::string out;
  for (const Fact& fact : facts) {
    const std::string lead = fmt::format("  {:<9}", fact.label);
    const std::string lines =
        fact.verbatim ? lead + printable(fact.text) + "\n" : wrap(lead, fact.text, style.width);
    out += fact.label.empty() ? lead : paint(lead, label_tone(fact.label), style);
    out.append(lines, lead.size());
  }
  return out;
}

std::string headline(const result::Result& result, TextStyle style) {
  return fmt::format("{}{} {} ({})\n",
                     paint(verdict_name(result.verdict), tone_of(result.verdict), style),
                     result.name.empty() ? "" : ":", printable(subject(result)), effort(result));
}

std::string text(const result::Finding& finding, std::string_view title, TextStyle style) {
  return title_lines(fmt::format("{}: {}", title, finding.cause), style) +
         text(facts(finding, kCaps), style);
}

std::string text(const result::Result& result, TextStyle style) {
  return Writer(style).result(result);
}

std::string text(std::span<const result::Result> results, TextStyle style) {
  Writer writer(style);
  std::string out;
  bool spaced = false;  // the last result took more than a line
  for (const result::Result& result : results) {
    const std::string lines = writer.result(result);
    const bool is_long = std::ranges::count(lines, '\n') > 1;
    if (!out.empty() && (spaced || is_long)) out += '\n';
    out += lines;
    spaced = is_long;
  }
  if (results.size() < 2) return out;
  const result::Verdict verdict = result::worst(results);
  return out +
         fmt::format("\nverdict: {}\n", paint(verdict_name(verdict), tone_of(verdict), style));
}

}  // namespace walcrash::report
