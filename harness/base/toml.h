// TOML files that users write, with errors that give the place.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/base/error.h"

namespace toml::inline v3 {
class node;  // NOLINT(readability-identifier-naming): the name is toml++'s
}

namespace walcrash {

// A node of toml++'s tree, which it keeps alive.
// Every accessor fails with "FILE:LINE: ..." if the value is not what it asks for.
class TomlValue {
 public:
  static constexpr std::size_t kMaxBytes = std::size_t{1} << 20U;

  // The file's top table. `source` names it in errors. CRLF and a byte order mark are accepted.
  static TomlValue parse(std::string_view text, const std::string& source);

  // Its key in its table; an item of a list has the list's key.
  const std::string& key() const { return key_; }

  bool is_text() const;
  bool is_boolean() const;
  bool is_list() const;
  bool is_table() const;

  // Holds no NUL.
  const std::string& text() const;
  bool boolean() const;
  // A finite number, whole or not.
  double number() const;
  // The position of this text among `words`; an error names the nearest.
  std::size_t one_of(std::span<const std::string> words) const;

  std::vector<TomlValue> list() const;
  // A list's items, or else this value alone.
  std::vector<TomlValue> one_or_list() const;
  std::vector<std::string> texts() const;

  // A table's values, in the order of the file.
  std::vector<TomlValue> members() const;
  std::optional<TomlValue> find(std::string_view key) const;
  TomlValue at(std::string_view key) const;
  // Refuses any other key of the table, and names the nearest of these.
  void allow_keys(std::initializer_list<std::string_view> keys) const;

  // Fails at this value's place.
  template <typename... Args>
  [[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) const {
    fail("{}: {}", place(), fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  TomlValue(std::shared_ptr<const toml::node> node, std::string_view key)
      : node_(std::move(node)), key_(key) {}

  std::string place() const;
  void limit_depth(unsigned depth) const;

  std::shared_ptr<const toml::node> node_;
  std::string key_;
};

// As a file must have it, with its quotes.
std::string toml_string(const std::string& text);

}  // namespace walcrash
