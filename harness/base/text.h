// Small operations on text. Users' names and marks are bytes, not always UTF-8.
#pragma once

#include <cstddef>
#include <cstdint>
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

// Decimal digits and nothing else.
std::optional<std::uint64_t> parse_count(std::string_view text);

// "1 call", "2 calls". `plural` is for nouns that do not just take an s.
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

// The choice with the least edit distance from `word`. Requires at least one choice.
std::string nearest(std::string_view word, std::span<const std::string> choices);

// Whether `glob` matches `path` (relative to the directory under test) or its base name.
// `*` also matches a slash.
bool glob_matches(const std::string& glob, const std::string& path);
// The glob in which no character of `path` is special.
std::string literal_glob(std::string_view path);

// Replaces numbers, decimal or hexadecimal, with #: "pg_wal/00000A" becomes "pg_wal/#".
std::string mask_numbers(std::string_view path);

}  // namespace walcrash
