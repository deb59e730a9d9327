// The arguments of a call, as strace prints them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace walcrash::import {

struct Value {
  std::string key;                   // before an equals sign
  std::string text;                  // all that is not listed below, as in "3" or "O_RDWR|O_CREAT"
  std::optional<std::string> bytes;  // of a string, as far as it was printed
  std::optional<std::string> path;   // what -y prints after a descriptor
  std::vector<Value> items;          // between brackets or braces; for "[1] => [2]", the first pair

  // Whether `name` is among the words of `text`.
  bool has(std::string_view name) const;
  // The first item with this key, at any depth.
  const Value* find(std::string_view name) const;

  // These throw Error if the value is something else.
  std::int64_t number() const;
  std::uint64_t count() const;  // not negative
  const std::string& string() const;
};

// Parses up to `closer`, and leaves `text` after it. Throws Error if it does not come.
std::vector<Value> parse_values(std::string_view& text, char closer, int depth = 0);

}  // namespace walcrash::import
