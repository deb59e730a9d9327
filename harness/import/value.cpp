#include "walcrash/import/value.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::import {
namespace {

constexpr int kMaxNesting = 32;

char take(std::string_view& text) {
  if (text.empty()) fail("the line ends in the middle of a call");
  const char first = text.front();
  text.remove_prefix(1);
  return first;
}

// What follows a backslash.
char take_escaped(std::string_view& text) {
  const bool hex = text.starts_with('x');
  const std::string_view digits = hex ? text.substr(1, 2) : text.substr(0, 3);
  unsigned code = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), code, hex ? 16 : 8);
  if (error == std::errc()) {
    text.remove_prefix(static_cast<std::size_t>(end - text.begin()));
    return static_cast<char>(code);
  }
  const std::size_t known = std::string_view("ntrvf\"\\").find(take(text));
  if (known == std::string_view::npos) fail("a string holds an unknown escape");
  return std::string_view("\n\t\r\v\f\"\\")[known];
}

std::string take_string(std::string_view& text) {
  std::string bytes;
  for (char c = take(text); c != '"'; c = take(text)) bytes += c == '\\' ? take_escaped(text) : c;
  return bytes;
}

// With -yy there is more, as in "</dev/null<char 1:3>>" and "<TCP:[a:1->b:2]>".
std::string take_path(std::string_view& text) {
  std::string path;
  for (int depth = 1;;) {
    const char c = take(text);
    if (c == '<') {
      ++depth;
    } else if (c == '>' && !(path.ends_with('-') && !path.starts_with('/'))) {
      if (--depth == 0) break;
    } else if (depth == 1) {
      path += c == '\\' ? take_escaped(text) : c;
    }
  }
  if (text.starts_with("(deleted)")) text.remove_prefix(std::string_view("(deleted)").size());
  return path;
}

// Tells a descriptor's path from a shift, as in "21<<MAP_HUGE_SHIFT".
bool starts_path(std::string_view before, std::string_view after) {
  return !before.empty() && !after.starts_with('<') &&
         (std::isdigit(static_cast<unsigned char>(before.back())) != 0 ||
          before.ends_with("AT_FDCWD"));
}

}  // namespace

bool Value::has(std::string_view name) const {
  return std::ranges::any_of(split(text, '|'),
                             [&](std::string_view word) { return trim(word) == name; });
}

const Value* Value::find(std::string_view name) const {
  if (key == name) return this;
  for (const Value& item : items) {
    if (const Value* found = item.find(name)) return found;
  }
  return nullptr;
}

std::int64_t Value::number() const {
  std::string_view digits = std::string_view(text).substr(0, text.find(' '));
  int base = digits.starts_with('0') ? 8 : 10;
  if (digits.starts_with("0x")) {
    digits.remove_prefix(2);
    base = 16;
  }
  if (const auto value = parse_number<std::int64_t>(digits, base)) return *value;
  fail("'{:.40}' is not a number", text);
}

std::uint64_t Value::count() const {
  if (number() < 0) fail("{} is negative", number());
  return static_cast<std::uint64_t>(number());
}

const std::string& Value::string() const {
  if (!bytes) fail("a string is missing; leave out strace's -e raw and -e verbose");
  return *bytes;
}

std::vector<Value> parse_values(std::string_view& text, char closer, int depth) {
  if (depth > kMaxNesting) fail("brackets nest deeper than {}", kMaxNesting);
  std::vector<Value> values(1);
  for (char c = take(text); c != closer; c = take(text)) {
    Value& value = values.back();
    const std::size_t bracket = std::string_view("([{").find(c);
    if (c == ',') {
      values.emplace_back();
    } else if (c == '"') {
      value.bytes = take_string(text);
    } else if (c == '<' && starts_path(value.text, text)) {
      value.path = take_path(text);
    } else if (bracket != std::string_view::npos) {
      std::vector<Value> items = parse_values(text, std::string_view(")]}")[bracket], depth + 1);
      if (value.items.empty()) value.items = std::move(items);
    } else if (c == '/' && text.starts_with('*')) {
      text.remove_prefix(std::min(text.size(), std::min(text.find("*/"), text.size()) + 2));
    } else if (c == '=' && !text.starts_with('>') && value.key.empty()) {
      value.key = std::exchange(value.text, {});
    } else if (c != ' ' || !value.text.empty()) {
      value.text += c;
    }
  }
  return values;
}

}  // namespace walcrash::import
