#include "walcrash/report/html.h"

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include <fmt/format.h>

#include "walcrash/base/embedded.h"
#include "walcrash/base/text.h"
#include "walcrash/report/escape.h"
#include "walcrash/report/facts.h"
#include "walcrash/report/timeline_data.h"

namespace walcrash::report {

std::span<const EmbeddedFile> page_files();

namespace {

using result::Result;

constexpr Caps kPageCaps{.items = 30, .output_lines = 60};

// Where a cell of a table leads; empty for nowhere.
using Link = std::function<std::string(std::size_t row, std::size_t column)>;

std::string shown(std::string_view text) {
  return xml_text(printable(text));
}

std::string_view tone_class(Tone tone) {
  constexpr std::array<std::string_view, 6> kNames{"", "good", "warning", "bad", "strong", "faint"};
  return kNames.at(static_cast<std::size_t>(tone));
}

std::string badge(result::Verdict verdict) {
  return fmt::format(R"(<span class="badge {}">{}</span>)", tone_class(tone_of(verdict)),
                     verdict_name(verdict));
}

std::string embedded(std::string_view extension) {
  std::string out;
  for (const EmbeddedFile& file : page_files()) {
    if (file.name.ends_with(extension)) out += file.text;
  }
  return out;
}

std::string table(const Grid& grid, const Link& link) {
  std::vector<std::string_view> alignment;
  std::string out = "<div class=\"wide\"><table>\n<tr>";
  for (const std::string& heading : grid.headings) {
    alignment.emplace_back(is_numeric(grid, alignment.size()) ? "number" : "");
    out += fmt::format(R"(<th class="{}">{}</th>)", alignment.back(), shown(heading));
  }
  for (std::size_t row = 0; row < grid.rows.size(); ++row) {
    out += "</tr>\n<tr>";
    for (std::size_t i = 0; i < std::min(alignment.size(), grid.rows[row].size()); ++i) {
      const GridCell& cell = grid.rows[row][i];
      std::string content = shown(cell.text);
      if (const std::string target = link ? link(row, i) : ""; !target.empty()) {
        content = fmt::format(R"(<a href="#{}">{}</a>)", target, content);
      }
      out +=
          fmt::format(R"(<td class="{} {}">{}</td>)", tone_class(cell.tone), alignment[i], content);
    }
  }
  return out + "</tr>\n</table></div>\n";
}

// Each cell leads to the first of its worst results.
std::string linked_matrix(std::span<const Result> results) {
  const Grid grid = matrix(results, "");
  return table(grid, [&](std::size_t row, std::size_t column) {
    const auto found = std::ranges::find_if(results, [&](const Result& result) {
      return result.name == grid.rows[row][0].text && result.model == grid.headings[column] &&
             verdict_name(result.verdict) == grid.rows[row][column].text;
    });
    return found == results.end() ? "" : fmt::format("result-{}", found - results.begin() + 1);
  });
}

std::string fact_list(const std::vector<Fact>& facts) {
  std::string out = "<dl>\n";
  for (const Fact& fact : facts) {
    if (!fact.label.empty()) out += fmt::format(R"(<dt class="{0}">{0}</dt>)", fact.label);
    out += fmt::format("<dd{}>{}</dd>\n", fact.verbatim ? R"( class="verbatim")" : "",
                       shown(fact.text));
  }
  return out + "</dl>\n";
}

std::string findings(const Result& result, TimelineData& timelines) {
  std::string out;
  for (const result::Finding& finding : result.violations) {
    out += fmt::format("<article>\n<h3>Finding: {}</h3>\n{}", shown(finding.cause),
                       fact_list(facts(finding, kPageCaps)));
    if (result.calls) {
      out += fmt::format("<div class=\"timeline\" data-finding=\"{}\"></div>\n",
                         timelines.add(*result.calls, finding));
    }
    out += "</article>\n";
  }
  return out;
}

// A result starts open if it is the only one, or the first to show one of the first few causes.
std::string sections(std::span<const Result> results, TimelineData& timelines) {
  constexpr std::size_t kOpenCauses = 3;
  std::set<std::string> causes;
  std::string out;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Result& result = results[i];
    bool open = results.size() == 1;
    for (const result::Finding& finding : result.violations) {
      open |= causes.size() < kOpenCauses && causes.insert(finding.fingerprint).second;
    }
    out += fmt::format(
        "<details id=\"result-{}\"{}>\n<summary>{} <b>{}</b> <span class=\"faint\">{}</span>"
        "</summary>\n{}{}</details>\n",
        i + 1, open ? " open" : "", badge(result.verdict), shown(subject(result)), effort(result),
        fact_list(facts(result, kPageCaps)), findings(result, timelines));
  }
  return out;
}

}  // namespace

std::string html(std::string_view title, std::span<const Result> results,
                 std::span<const Grid> grids) {
  TimelineData timelines;
  std::string body = fmt::format("<h1>{} {}</h1>\n", shown(title),
                                 results.empty() ? "" : badge(result::worst(results)));
  if (!results.empty()) body += linked_matrix(results);
  for (const Grid& grid : grids) body += table(grid, {});
  body += sections(results, timelines);
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{}</title>
<style>
{}</style>
</head>
<body>
{}<script type="application/json" id="timelines">{}</script>
<script>
{}</script>
</body>
</html>
)",
                     shown(title), embedded(".css"), body, timelines.script_text(),
                     embedded(".js"));
}

}  // namespace walcrash::report
