#include "walcrash/report/style.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "walcrash/base/text.h"

namespace walcrash::report {

Tone tone_of(result::Verdict verdict) {
  switch (verdict) {
    case result::Verdict::kProved:
    case result::Verdict::kCovered: return Tone::kGood;
    case result::Verdict::kViolation: return Tone::kBad;
    case result::Verdict::kBounded: break;
  }
  return Tone::kWarning;
}

std::string paint(std::string_view text, Tone tone, TextStyle style) {
  constexpr std::array<std::string_view, 6> kCodes{"", "32", "33", "1;31", "1", "2"};
  if (!style.colour || tone == Tone::kPlain) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(tone)), text);
}

std::size_t columns(std::string_view text) {
  const auto starts_character = [](unsigned char byte) { return (byte & 0xc0U) != 0x80; };
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string wrap(std::string_view lead, std::string_view text, std::size_t width) {
  const std::string safe = printable(text);
  const std::size_t indent = columns(lead);
  std::string out(lead);
  std::size_t column = indent;
  bool first = true;
  for (const std::string_view word : split(safe, ' ')) {
    if (column > indent && column + 1 + columns(word) > width) {
      out.append("\n").append(indent, ' ');
      column = indent;
    } else if (!first) {
      out += ' ';
      ++column;
    }
    out += word;
    column += columns(word);
    first = false;
  }
  return out + "\n";
}

}  // namespace walcrash::report
