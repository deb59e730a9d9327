#include "walcrash/report/escape.h"

#include <algorithm>

#include <fmt/format.h>

#include "walcrash/base/text.h"

namespace walcrash::report {
namespace {

std::string hex_escaped(std::string_view bytes) {
  std::string out;
  for (const unsigned char byte : bytes) out += fmt::format("\\x{:02x}", byte);
  return out;
}

// Joins `convert(character)` for each well-formed character, and escapes the stray bytes.
template <typename Convert>
std::string map_characters(std::string_view text, Convert convert) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    if (length == 0) {
      out += hex_escaped(text.substr(0, 1));
    } else {
      out += convert(text.substr(0, length));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

std::string xml_character(std::string_view character) {
  switch (character[0]) {
    case '&': return "&amp;";
    case '<': return "&lt;";
    case '>': return "&gt;";
    case '"': return "&quot;";
    case '\'': return "&#39;";
    // A parser would turn these into spaces in an attribute.
    case '\n': return "&#10;";
    case '\t': return "&#9;";
    default: break;
  }
  const bool noncharacter = character == "\xef\xbf\xbe" || character == "\xef\xbf\xbf";
  return noncharacter ? hex_escaped(character) : printable(character);
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  return map_characters(text, [](std::string_view character) { return character; });
}

std::string xml_text(std::string_view text) {
  return map_characters(text, xml_character);
}

std::string markdown_text(std::string_view text) {
  constexpr std::string_view kMarkup = "\\`*_[]<>|&~#$!@";
  std::string out;
  for (const char c : printable(text)) {
    if (kMarkup.find(c) != std::string_view::npos) out += '\\';
    out += c;
  }
  return out;
}

std::string markdown_block(std::string_view text) {
  std::size_t longest = 2;
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  const std::string fence(longest + 1, '`');
  std::string out = fence + "text\n";
  for (const std::string_view line : lines_of(text)) out += printable(line) + "\n";
  return out + fence + "\n";
}

}  // namespace walcrash::report
