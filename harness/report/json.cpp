#include "walcrash/report/json.h"

#include <algorithm>
#include <charconv>
#include <concepts>
#include <type_traits>
#include <utility>

#include "walcrash/base/error.h"
#include "walcrash/report/json_keys.h"

namespace walcrash::report {
namespace {

template <typename T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <typename T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

Json write(Digest<const std::uint64_t> digest) {
  return fmt::format("{:016x}", *digest.value);
}

Json write(Digest<const std::vector<std::uint64_t>> digests) {
  Json::Array items;
  for (const std::uint64_t& digest : *digests.value) items.push_back(write(Digest{&digest}));
  return items;
}

Json write(const result::Limit& limit) {
  return limit.text;
}

template <typename T>
Json write(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return words(value).at(static_cast<std::size_t>(value));
  } else if constexpr (Optional<T>) {
    return value ? write(*value) : Json();
  } else if constexpr (List<T>) {
    Json::Array items;
    for (const auto& item : value) items.push_back(write(item));
    return items;
  } else if constexpr (std::convertible_to<T, Json>) {
    return value;
  } else {
    Json::Object members;
    keys(value,
         [&](const char* key, const auto& member) { members.emplace_back(key, write(member)); });
    return members;
  }
}

void read(const Json& json, std::string& out) {
  out = json.string();
}

void read(const Json& json, result::Limit& out) {
  out.text = json.string();
  if (out.text == result::shard_limit().text) out = result::shard_limit();
}

void read(const Json& json, double& out) {
  out = json.number();
}

void read(const Json& json, Digest<std::uint64_t> out) {
  const std::string_view text = json.string();
  const auto [end, error] = std::from_chars(text.begin(), text.end(), *out.value, 16);
  if (error != std::errc() || end != text.end()) fail("\"{}\" is no digest", text);
}

void read(const Json& json, Digest<std::vector<std::uint64_t>> out) {
  for (const Json& item : json.array()) read(item, Digest{&out.value->emplace_back()});
}

template <typename T>
void read(const Json& json, T& out) {
  if constexpr (std::is_enum_v<T>) {
    const auto known = words(out);
    const auto word = std::ranges::find(known, json.string());
    if (word == known.end()) fail("\"{}\" is not one of its values", json.string());
    out = static_cast<T>(word - known.begin());
  } else if constexpr (std::integral<T>) {
    if (!std::in_range<T>(json.count())) fail("{} is too large", json.count());
    out = static_cast<T>(json.count());
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) read(json, out.emplace());
  } else if constexpr (List<T>) {
    for (const Json& item : json.array()) read(item, out.emplace_back());
  } else {
    keys(out, [&](const char* key, auto&& member) {
      const Json& value = json.at(key);
      try {
        read(value, member);
      } catch (const Error& error) {
        fail("{}: {}", key, error.what());
      }
    });
  }
}

template <typename T>
T read_as(const Json& json) {
  T value;
  read(json, value);
  return value;
}

}  // namespace

Json json(std::span<const result::Result> results) {
  Json::Array items;
  for (const result::Result& result : results) items.push_back(write(result));
  return Json::Object{{"verdict", write(result::worst(results))}, {"results", std::move(items)}};
}

Json json(const result::Result& result) {
  return write(result);
}

Json json(const result::Finding& finding) {
  return write(finding);
}

Json json(const Deal& deal) {
  return write(deal);
}

Json json(const Judgement& judgement) {
  return write(judgement);
}

std::vector<result::Result> results_from(const Json& document) {
  return read_as<std::vector<result::Result>>(document.at("results"));
}

result::Result result_from(const Json& object) {
  return read_as<result::Result>(object);
}

Deal deal_from(const Json& object) {
  return read_as<Deal>(object);
}

Judgement judgement_from(const Json& object) {
  return read_as<Judgement>(object);
}

}  // namespace walcrash::report
