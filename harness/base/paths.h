// Questions about paths and folders.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace walcrash {

// Whether `path` is `top` or goes on from it, by their text alone. Neither may hold "." or "..", or
// a needless slash.
bool path_starts_with(std::string_view path, std::string_view top);

// Whether `path`, which need not exist, is `directory` or lies under it, by whatever links.
bool lies_under(const std::string& directory, const std::string& path);

// The names in a folder: sorted, without "." and "..". Throws an Error that names `what`.
// A relative `path` starts at the descriptor `at`.
std::vector<std::string> list_directory(int at, const std::string& path, std::string_view what);
std::vector<std::string> list_directory(const std::string& path);

// $TMPDIR, or else /tmp.
std::string temporary_directory();

}  // namespace walcrash
