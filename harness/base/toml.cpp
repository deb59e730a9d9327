#include "walcrash/base/toml.h"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include "walcrash/base/text.h"

namespace walcrash {
namespace {

constexpr unsigned kMaxDepth = 16;
// toml++ recurses once for each part of a dotted key, without a limit of its own.
constexpr std::ptrdiff_t kMaxDots = 5000;

std::string suggestion(std::string_view word, std::span<const std::string> known) {
  return fmt::format("did you mean '{}'? The choices are: {}", nearest(word, known),
                     fmt::join(known, ", "));
}

}  // namespace

class TomlConverter {
 public:
  explicit TomlConverter(std::string_view source) : source_(source) {}

  TomlValue convert(const toml::node& node, std::string_view key, unsigned depth) const {
    TomlValue value;
    value.key_ = key;
    value.place_ = fmt::format("{}:{}", source_, std::max(node.source().begin.line, 1U));
    if (depth > kMaxDepth) value.reject("values are nested more than {} deep", kMaxDepth);
    if (const toml::table* table = node.as_table()) {
      value.shape_ = TomlValue::Shape::kTable;
      for (const auto& [name, member] : in_file_order(*table)) {
        value.children_.push_back(convert(*member, name, depth + 1));
      }
    } else if (const toml::array* items = node.as_array()) {
      value.shape_ = TomlValue::Shape::kList;
      for (const toml::node& item : *items)
        value.children_.push_back(convert(item, key, depth + 1));
    }
    if (const auto* text = node.as_string()) value.scalar_ = text->get();
    if (const auto* flag = node.as_boolean()) value.scalar_ = flag->get();
    if (const auto* whole = node.as_integer()) value.scalar_ = whole->get();
    if (const auto* real = node.as_floating_point()) value.scalar_ = real->get();
    return value;
  }

 private:
  using Member = std::pair<std::string_view, const toml::node*>;

  static std::vector<Member> in_file_order(const toml::table& table) {
    std::vector<Member> members;
    for (const auto& [name, node] : table) members.emplace_back(name.str(), &node);
    std::ranges::sort(members, [](const Member& a, const Member& b) {
      return a.second->source().begin < b.second->source().begin;
    });
    return members;
  }

  std::string_view source_;
};

TomlValue TomlValue::parse(std::string_view text, const std::string& source) {
  if (text.size() > kMaxBytes) fail("{}: the file is larger than {} bytes", source, kMaxBytes);
  if (std::ranges::count(text, '.') > kMaxDots) {
    fail("{}: more than {} dots; keys may not be nested so deeply", source, kMaxDots);
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    fail("{}:1: the file is in UTF-16; save it as UTF-8", source);
  }
  try {
    return TomlConverter(source).convert(toml::parse(text), "", 0);
  } catch (const toml::parse_error& error) {
    fail("{}:{}: not valid TOML: {}", source, error.source().begin.line, error.description());
  }
}

const std::string& TomlValue::text() const {
  const auto* text = std::get_if<std::string>(&scalar_);
  if (text == nullptr) reject("'{}' takes text in quotes", key_);
  if (text->find('\0') != std::string::npos) reject("'{}' may not hold a NUL character", key_);
  return *text;
}

bool TomlValue::boolean() const {
  const auto* flag = std::get_if<bool>(&scalar_);
  if (flag == nullptr) reject("'{}' takes true or false", key_);
  return *flag;
}

std::int64_t TomlValue::integer(std::int64_t least, std::int64_t most) const {
  const auto* whole = std::get_if<std::int64_t>(&scalar_);
  if (whole == nullptr || *whole < least || *whole > most) {
    reject("'{}' takes a whole number from {} to {}", key_, least, most);
  }
  return *whole;
}

double TomlValue::number() const {
  if (const auto* whole = std::get_if<std::int64_t>(&scalar_)) return static_cast<double>(*whole);
  const auto* real = std::get_if<double>(&scalar_);
  if (real == nullptr || !std::isfinite(*real)) reject("'{}' takes a number", key_);
  return *real;
}

std::size_t TomlValue::one_of(std::span<const std::string> words) const {
  const auto found = std::ranges::find(words, text());
  if (found == words.end()) {
    reject("unknown word '{}' in '{}'; {}", text(), key_, suggestion(text(), words));
  }
  return static_cast<std::size_t>(found - words.begin());
}

std::span<const TomlValue> TomlValue::list() const {
  if (is_table()) reject("'{0}' takes a list; for a list of tables write [[{0}]]", key_);
  if (!is_list()) reject("'{}' takes a list in [brackets]", key_);
  return children_;
}

std::span<const TomlValue> TomlValue::one_or_list() const {
  return is_list() ? list() : std::span(this, 1);
}

std::vector<std::string> TomlValue::texts() const {
  std::vector<std::string> texts;
  for (const TomlValue& item : one_or_list()) texts.push_back(item.text());
  return texts;
}

std::span<const TomlValue> TomlValue::members() const {
  if (!is_table()) reject("'{}' takes a table, as in {{ key = value }}", key_);
  return children_;
}

const TomlValue* TomlValue::find(std::string_view key) const {
  for (const TomlValue& member : members()) {
    if (member.key_ == key) return &member;
  }
  return nullptr;
}

const TomlValue& TomlValue::at(std::string_view key) const {
  const TomlValue* member = find(key);
  if (member != nullptr) return *member;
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

}  // namespace walcrash
