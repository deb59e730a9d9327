// Small operations on text. Users' names and marks are bytes, not always UTF-8.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace walcrash {

// The length of the well-formed UTF-8 character at the start of `text`, or 0 if there is none.
std::size_t utf8_length(std::string_view text);

// Valid UTF-8 on one line: control characters and stray bytes become \n, \t or \xNN.
std::string printable(std::string_view text);

// One word for sh, quoted only if it has to be.
std::string shell_quote(std::string_view word);

// Always one part more than there are separators.
std::vector<std::string_view> split(std::string_view text, char separator);
// Without a byte order mark or line ends (LF or CRLF); the last line needs none.
std::vector<std::string_view> lines_of(std::string_view text);
std::string_view trim(std::string_view text);

// Nothing unless all of `text` is the number. A whole one may have a `base` other than 10.
template <typename Number = std::uint64_t>
std::optional<Number> parse_number(std::string_view text, auto... base) {
  Number value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}
std::uint64_t whole_number(std::string_view text, std::uint64_t least, std::uint64_t most);

// "1 call", "2 calls". `plural` is for nouns that do not just take an s.
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

// The choice with the least edit distance from `word`. Requires at least one choice.
std::string nearest(std::string_view word, std::span<const std::string> choices);
// As in "unknown call 'fsnyc'; did you mean 'fsync'? The choices are: ...".
[[noreturn]] void fail_unknown(std::string_view what, std::string_view word,
                               std::span<const std::string> choices);

// The position of the choice that `word` names, or else that error.
template <typename Name = std::identity>
std::size_t choose(std::string_view what, std::string_view word, const auto& choices,
                   Name name = {}) {
  std::vector<std::string> names;
  for (const auto& choice : choices) {
    if (names.emplace_back(std::invoke(name, choice)) == word) return names.size() - 1;
  }
  fail_unknown(what, word, names);
}

// Whether `glob` matches `path` (relative to the directory under test) or its base name.
// `*` also matches a slash. Only a glob that starts with "../" sees that start of a path.
bool glob_matches(const std::string& glob, const std::string& path);
// The glob in which no character of `path` is special.
std::string literal_glob(std::string_view path);

// Replaces numbers, decimal or hexadecimal, with #: "pg_wal/00000A" becomes "pg_wal/#".
std::string mask_numbers(std::string_view path);

}  // namespace walcrash
