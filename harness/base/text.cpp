#include "walcrash/base/text.h"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include <boost/algorithm/string/compare.hpp>
#include <boost/filesystem/path.hpp>
#include <fmt/ranges.h>

#include "walcrash/base/error.h"

namespace walcrash {
namespace {

bool is_digit(unsigned char c) {
  return std::isdigit(c) != 0;
}

bool is_hex(unsigned char c) {
  return std::isxdigit(c) != 0;
}

bool is_alnum(unsigned char c) {
  return std::isalnum(c) != 0;
}

// C0, DEL, and the C1 range, which some terminals obey.
bool is_control(std::string_view character) {
  const auto first = static_cast<unsigned char>(character[0]);
  if (character.size() == 1) return first < 0x20 || first == 0x7f;
  return first == 0xc2 && static_cast<unsigned char>(character[1]) < 0xa0;
}

// Upper and lower case count as the same.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (boost::is_iequal()(c, b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::size_t utf8_length(std::string_view text) {
  if (text.empty()) return 0;
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return 1;
  const std::size_t length = 2U + (first >= 0xe0 ? 1U : 0U) + (first >= 0xf0 ? 1U : 0U);
  if (first < 0xc2 || first > 0xf4 || text.size() < length) return 0;
  std::uint32_t code = first & (0x7fU >> length);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if ((next & 0xc0U) != 0x80) return 0;
    code = (code << 6U) | (next & 0x3fU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return overlong || surrogate || code > 0x10ffff ? 0 : length;
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    if (length > 0 && !is_control(text.substr(0, length))) {
      out += text.substr(0, length);
      text.remove_prefix(length);
      continue;
    }
    switch (text[0]) {
      case '\n': out += "\\n"; break;
      case '\t': out += "\\t"; break;
      default: out += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(1);
  }
  return out;
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](char c) {
    return is_alnum(c) || std::string_view("_-+./:,@%").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string out = "'";
  for (const char c : word) out += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return out + "'";
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<std::string_view> lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (std::string_view& line : lines) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return lines;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::uint64_t whole_number(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const std::optional<std::uint64_t> number = parse_number(text);
  if (number && *number >= least && *number <= most) return *number;
  fail("'{}' is not a whole number from {} to {}", text, least, most);
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", count, noun) : fmt::format("{} {}", count, plural);
}

std::string nearest(std::string_view word, std::span<const std::string> choices) {
  return *std::ranges::min_element(
      choices, {}, [&](const std::string& choice) { return edit_distance(word, choice); });
}

void fail_unknown(std::string_view what, std::string_view word,
                  std::span<const std::string> choices) {
  fail("unknown {} '{}'; did you mean '{}'? The choices are: {}", what, word,
       nearest(word, choices), fmt::join(choices, ", "));
}

bool glob_matches(const std::string& glob, const std::string& path) {
  const boost::filesystem::path base = boost::filesystem::path(path).filename();
  // Or ".*" would match all of "../wal".
  const char* whole = path.c_str();
  if (!glob.starts_with("../") && path.starts_with("../")) {
    for (whole += 2; std::string_view(whole).starts_with("/../");) whole += 3;
  }
  return ::fnmatch(glob.c_str(), whole, 0) == 0 || ::fnmatch(glob.c_str(), base.c_str(), 0) == 0;
}

std::string literal_glob(std::string_view path) {
  std::string glob;
  for (const char c : path) {
    if (c == '*' || c == '?' || c == '[' || c == '\\') glob += '\\';
    glob += c;
  }
  return glob;
}

std::string mask_numbers(std::string_view path) {
  std::string out;
  while (!path.empty()) {
    const auto length = std::ranges::find_if_not(path, is_alnum) - path.begin();
    std::string_view word = path.substr(0, static_cast<std::size_t>(std::max(length, 1L)));
    path.remove_prefix(word.size());
    // A short word such as "f1" is a name and a number; "0000000A" is one number.
    if ((word.size() >= 4 || is_digit(word[0])) && std::ranges::all_of(word, is_hex) &&
        std::ranges::any_of(word, is_digit)) {
      word = "0";
    }
    for (const char c : word) {
      if (!is_digit(c)) {
        out += c;
      } else if (!out.ends_with('#')) {
        out += '#';
      }
    }
  }
  return out;
}

}  // namespace walcrash
