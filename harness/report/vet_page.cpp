#include "walcrash/report/vet_page.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"
#include "walcrash/report/escape.h"
#include "walcrash/report/vet.h"

namespace walcrash::report {
namespace {

using result::SequenceLine;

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
      block += fact.label == "replay" ? broken_command(lead, fact.text) : filled(lead, fact.text);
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

}  // namespace

std::unique_ptr<Page> mail_page() {
  return std::make_unique<MailPage>();
}

std::unique_ptr<Page> markdown_page() {
  return std::make_unique<MarkdownPage>();
}

}  // namespace walcrash::report
