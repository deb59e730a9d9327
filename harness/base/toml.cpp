#include "walcrash/base/toml.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include "walcrash/base/text.h"

namespace walcrash {
namespace {

constexpr unsigned kMaxDepth = 16;

// Where the string ends that starts at `at`.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  const char quote = text[at];
  const std::string fence(text.substr(at).starts_with(std::string(3, quote)) ? 3 : 1, quote);
  for (at += fence.size(); at < text.size() && !text.substr(at).starts_with(fence); ++at) {
    if (quote == '"' && text[at] == '\\') ++at;
  }
  return fence.size() == 1 ? at + 1 : text.find_first_not_of(quote, at);
}

// toml++ recurses once for each part of a dotted key, without a limit of its own.
void limit_dotted_keys(std::string_view text, const std::string& source) {
  unsigned dots = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (c == '\n' || c == '=' || c == ',') dots = 0;
    if (c == '.' && ++dots > kMaxDepth) {
      fail("{}:{}: keys may not be nested so deeply; at most {}", source,
           1 + std::ranges::count(text.substr(0, at), '\n'), kMaxDepth);
    }
    if (c == '"' || c == '\'') {
      at = end_of_string(text, at);
    } else {
      at = c == '#' ? text.find('\n', at) : at + 1;
    }
  }
}

std::string suggestion(std::string_view word, std::span<const std::string> known) {
  return fmt::format("did you mean '{}'? The choices are: {}", nearest(word, known),
                     fmt::join(known, ", "));
}

}  // namespace

TomlValue TomlValue::parse(std::string_view text, const std::string& source) {
  if (text.size() > kMaxBytes) fail("{}: the file is larger than {} bytes", source, kMaxBytes);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    fail("{}:1: the file is in UTF-16; save it as UTF-8", source);
  }
  limit_dotted_keys(text, source);
  try {
    const TomlValue file(std::make_shared<const toml::table>(toml::parse(text, source)), "");
    file.limit_depth(0);
    return file;
  } catch (const toml::parse_error& error) {
    fail("{}:{}: not valid TOML: {}", source, error.source().begin.line, error.description());
  }
}

void TomlValue::limit_depth(unsigned depth) const {
  if (depth > kMaxDepth) reject("values are nested more than {} deep", kMaxDepth);
  if (!is_table() && !is_list()) return;
  for (const TomlValue& child : is_table() ? members() : list()) child.limit_depth(depth + 1);
}

std::string TomlValue::place() const {
  return fmt::format("{}:{}", *node_->source().path, std::max(node_->source().begin.line, 1U));
}

bool TomlValue::is_text() const {
  return node_->is_string();
}

bool TomlValue::is_boolean() const {
  return node_->is_boolean();
}

bool TomlValue::is_list() const {
  return node_->is_array();
}

bool TomlValue::is_table() const {
  return node_->is_table();
}

const std::string& TomlValue::text() const {
  if (!is_text()) reject("'{}' takes text in quotes", key_);
  const std::string& text = node_->as_string()->get();
  if (text.find('\0') != std::string::npos) reject("'{}' may not hold a NUL character", key_);
  return text;
}

bool TomlValue::boolean() const {
  if (!node_->is_boolean()) reject("'{}' takes true or false", key_);
  return node_->as_boolean()->get();
}

double TomlValue::number() const {
  const double number = node_->value_or(std::nan(""));
  if (!std::isfinite(number)) reject("'{}' takes a number", key_);
  return number;
}

std::size_t TomlValue::one_of(std::span<const std::string> words) const {
  const auto found = std::ranges::find(words, text());
  if (found == words.end()) {
    reject("unknown word '{}' in '{}'; {}", text(), key_, suggestion(text(), words));
  }
  return static_cast<std::size_t>(found - words.begin());
}

std::vector<TomlValue> TomlValue::list() const {
  if (is_table()) reject("'{0}' takes a list; for a list of tables write [[{0}]]", key_);
  if (!is_list()) reject("'{}' takes a list in [brackets]", key_);
  std::vector<TomlValue> items;
  for (const toml::node& item : *node_->as_array()) items.push_back({{node_, &item}, key_});
  return items;
}

std::vector<TomlValue> TomlValue::one_or_list() const {
  return is_list() ? list() : std::vector{*this};
}

std::vector<std::string> TomlValue::texts() const {
  std::vector<std::string> texts;
  for (const TomlValue& item : one_or_list()) texts.push_back(item.text());
  return texts;
}

std::vector<TomlValue> TomlValue::members() const {
  if (!is_table()) reject("'{}' takes a table, as in {{ key = value }}", key_);
  std::vector<TomlValue> all;
  for (const auto& [key, member] : *node_->as_table()) all.push_back({{node_, &member}, key.str()});
  std::ranges::sort(all, std::less(),
                    [](const TomlValue& one) { return one.node_->source().begin; });
  return all;
}

std::optional<TomlValue> TomlValue::find(std::string_view key) const {
  for (const TomlValue& member : members()) {
    if (member.key_ == key) return member;
  }
  return std::nullopt;
}

TomlValue TomlValue::at(std::string_view key) const {
  if (auto member = find(key)) return *std::move(member);
  if (key_.empty()) reject("the file needs the key '{}'", key);
  reject("this '{}' needs the key '{}'", key_, key);
}

void TomlValue::allow_keys(std::initializer_list<std::string_view> keys) const {
  const std::vector<std::string> known(keys.begin(), keys.end());
  for (const TomlValue& member : members()) {
    if (std::ranges::find(known, member.key_) == known.end()) {
      member.reject("unknown key '{}'; {}", member.key_, suggestion(member.key_, known));
    }
  }
}

std::string toml_string(const std::string& text) {
  std::ostringstream out;
  out << toml::value(text);
  return out.str();
}

}  // namespace walcrash
