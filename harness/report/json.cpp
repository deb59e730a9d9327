#include "walcrash/report/json.h"

#include <algorithm>
#include <charconv>
#include <concepts>
#include <type_traits>
#include <utility>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/text.h"
#include "walcrash/report/escape.h"
#include "walcrash/report/json_keys.h"
#include "walcrash/result/merge.h"

namespace walcrash::report {
namespace {

constexpr int kMaxDepth = 64;

template <typename T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <typename T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

Json write(Digest<const std::uint64_t> digest) {
  return fmt::format("{:016x}", *digest.value);
}

Json write(Digest<const std::vector<std::uint64_t>> digests) {
  Json items = Json::array();
  for (const std::uint64_t& digest : *digests.value) items.push_back(write(Digest{&digest}));
  return items;
}

Json write(const result::Limit& limit) {
  return valid_utf8(limit.text);
}

Json write(const std::string& text) {
  return valid_utf8(text);
}

Json write(Kinds<const std::vector<result::Limit>> kinds);

template <typename T>
Json write(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return words(value).at(static_cast<std::size_t>(value));
  } else if constexpr (Optional<T>) {
    return value ? write(*value) : Json();
  } else if constexpr (List<T>) {
    Json items = Json::array();
    for (const auto& item : value) items.push_back(write(item));
    return items;
  } else if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    Json members;
    keys(value, [&](const char* key, const auto& member) { members[key] = write(member); });
    return members;
  }
}

Json write(Kinds<const std::vector<result::Limit>> kinds) {
  Json items = Json::array();
  for (const result::Limit& limit : *kinds.limits) items.push_back(write(limit.kind));
  return items;
}

const Json& member_of(const Json& object, const char* key) {
  if (!object.contains(key)) fail("a JSON object lacks the key \"{}\"", key);
  return object.at(key);
}

// Without the "[json.exception.NAME] " with which it starts.
std::string_view message_of(const Json::exception& error) {
  const std::string_view message = error.what();
  return trim(message.substr(message.find(']') + 1));
}

void read(const Json& json, result::Limit& out) {
  json.get_to(out.text);
}

void read(const Json& json, Kinds<std::vector<result::Limit>> out);

void read(const Json& json, Digest<std::uint64_t> out) {
  const auto text = json.get<std::string_view>();
  const auto [end, error] = std::from_chars(text.begin(), text.end(), *out.value, 16);
  if (error != std::errc() || end != text.end()) fail("\"{}\" is no digest", text);
}

void read(const Json& json, Digest<std::vector<std::uint64_t>> out) {
  for (const Json& item : json.get<Json::array_t>()) read(item, Digest{&out.value->emplace_back()});
}

template <typename T>
void read(const Json& json, T& out) {
  if constexpr (std::is_enum_v<T>) {
    const auto known = words(out);
    const auto word = std::ranges::find(known, json.get<std::string_view>());
    if (word == known.end()) fail("{} is not one of its values", json.dump());
    out = static_cast<T>(word - known.begin());
  } else if constexpr (std::integral<T>) {
    if (!json.is_number_unsigned()) fail("{} is negative, or no whole number", json.dump());
    if (!std::in_range<T>(json.get<std::uint64_t>())) fail("{} is too large", json.dump());
    json.get_to(out);
  } else if constexpr (std::same_as<T, std::string> || std::floating_point<T>) {
    json.get_to(out);
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) read(json, out.emplace());
  } else if constexpr (List<T>) {
    if (!json.is_array()) fail("a JSON value should be an array");
    for (const Json& item : json) read(item, out.emplace_back());
  } else {
    keys(out, [&](const char* key, auto&& member) {
      if (Optional<std::remove_cvref_t<decltype(member)>> && !json.contains(key)) return;
      const Json& value = member_of(json, key);
      try {
        read(value, member);
      } catch (const Error& error) {
        fail("{}: {}", key, error.what());
      } catch (const Json::exception& error) {
        fail("{}: {}", key, message_of(error));
      }
    });
  }
}

template <typename T>
T read_as(const Json& json) {
  T value{};
  read(json, value);
  return value;
}

void read(const Json& json, Kinds<std::vector<result::Limit>> out) {
  const auto kinds = read_as<std::vector<result::Limit::Kind>>(json);
  if (kinds.size() != out.limits->size()) fail("there is not one for each limit");
  for (std::size_t i = 0; i < kinds.size(); ++i) (*out.limits)[i].kind = kinds[i];
}

// Version 0.1 had no windows, and no rungs: a search was of all states, and finished unless a limit
// says otherwise.
void add_rungs(Json& result) {
  if (!result.contains("scope") || result["scope"].contains("cover")) return;
  Json kinds = Json::array();
  for (const Json& limit : member_of(result["scope"], "limits")) {
    kinds.push_back(limit == result::shard_limit().text ? "shard" : "gap");
  }
  const bool stopped = std::ranges::any_of(
      member_of(result, "violations"),
      [](const Json& finding) { return member_of(finding, "accepted").is_null(); });
  const bool finished = !stopped && std::count(kinds.begin(), kinds.end(), "gap") == 0;
  result["scope"].update({{"cover", "all"},
                          {"covered", finished ? "all" : "none"},
                          {"limit_kinds", kinds},
                          {"windows", Json::array()}});
}

// A scenario's results are those that are named after it.
std::vector<result::ScenarioResult> read_scenarios(const Json& list,
                                                   std::vector<result::Result> results) {
  auto scenarios = read_as<std::vector<result::ScenarioResult>>(list);
  for (result::Result& result : results) {
    const auto match = [&](const result::ScenarioResult& scenario) {
      return (result.name + ", ").starts_with(scenario.name + ", ") ? scenario.name.size() : 0;
    };
    const auto owner = std::ranges::max_element(scenarios, {}, match);
    if (owner == scenarios.end() || match(*owner) == 0) fail("{} is of no scenario", result.name);
    owner->results.push_back(std::move(result));
  }
  for (std::size_t i = 0; i < scenarios.size(); ++i) {
    // Strictness is not stored: it shows where it alone made the scenario fail.
    scenarios[i].strict = member_of(list[i], "as_expected") == false &&
                          standing_of(scenarios[i]) == result::Standing::kAsExpected;
  }
  return scenarios;
}

result::ShardReport read_report(Json document, const std::string& file) {
  result::ShardReport report{.file = file};
  if (document.contains("results")) {
    for (Json& result : document["results"]) add_rungs(result);
  }
  auto results = read_as<std::vector<result::Result>>(member_of(document, "results"));
  report.sharding.keep_going = document.value("keep_going", false);
  if (document.contains("deal")) {
    report.sharding.assignment = read_as<result::Assignment>(document.at("deal"));
    std::ranges::for_each(results, result::release_proof);
  }
  if (document.contains("scenarios") && !document.contains("builds")) {
    report.results = read_scenarios(document.at("scenarios"), std::move(results));
  } else if (document.contains("as_expected")) {
    auto entries = read_as<std::vector<result::MatrixEntry>>(document.at("results"));
    for (std::size_t i = 0; i < entries.size(); ++i) entries[i].result = std::move(results[i]);
    report.results = std::move(entries);
  } else {
    report.results = std::move(results);
  }
  return report;
}

Json with_valid_utf8(const Json& value) {
  if (value.is_string()) return valid_utf8(value.get<std::string_view>());
  if (!value.is_structured()) return value;
  Json copy(value.type());
  for (const auto& [key, item] : value.items()) {
    (value.is_array() ? copy.emplace_back() : copy[valid_utf8(key)]) = with_valid_utf8(item);
  }
  return copy;
}

}  // namespace

Json json(std::span<const result::Result> results) {
  Json items = Json::array();
  for (const result::Result& result : results) items.push_back(write(result));
  return {{"verdict", write(result::worst(results))}, {"results", std::move(items)}};
}

Json json(const result::Result& result) {
  return write(result);
}

Json json(const result::Finding& finding) {
  return write(finding);
}

Json json(const result::Call& call) {
  return write(call);
}

Json json(const result::Tested& tested) {
  return write(tested);
}

Json json(const result::MatrixEntry& entry) {
  return write(entry);
}

Json json(const result::Assignment& assignment) {
  return write(assignment);
}

std::string file_text(const Json& document) {
  return with_valid_utf8(document).dump(2) + "\n";
}

result::ShardReport parse_report(std::string_view text, const std::string& file) {
  const auto limit_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth > kMaxDepth) fail("JSON is nested more than {} deep", kMaxDepth);
    return true;
  };
  try {
    return read_report(Json::parse(text, limit_depth), file);
  } catch (const Json::parse_error& error) {
    fail("{} is not JSON: {}", file, message_of(error));
  } catch (const std::exception& error) {
    fail("{} is not a report of this version of walcrash: {}", file, error.what());
  }
}

result::ShardReport load_report(const std::string& file) {
  constexpr std::size_t kLargestReport = std::size_t{64} << 20U;
  return parse_report(read_file(file, kLargestReport), file);
}

}  // namespace walcrash::report
