// Hashes a large table's files for digest.sql, several times faster than SQL can.
#pragma once

#include <string_view>

namespace walcrash::postgres {

// The only argument with which digest.sql runs walcrash.
constexpr std::string_view kFileHashArgument = "--hash-files";

// Reads a path from each line of the standard input, and prints one hash of them and their
// contents.
[[noreturn]] void print_file_hash();

}  // namespace walcrash::postgres
