// The JSON key of each member. Only json.cpp includes this.
#pragma once

#include <array>
#include <concepts>
#include <string_view>
#include <type_traits>

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#include "walcrash/result/shards.h"

namespace walcrash::report {

// A digest, or a list of them. It goes as text, since many readers round large numbers.
template <typename T>
struct Digest {
  T* value;
};

template <typename T>
Digest(T*) -> Digest<T>;

// The kinds of a list of limits, which go beside it: `limits` itself is a list of sentences.
template <typename T>
struct Kinds {
  T* limits;
};

template <typename T>
Kinds(T*) -> Kinds<T>;

// The words for an enum's values, in their order.
constexpr auto words(result::Verdict /*type*/) {
  return std::array<std::string_view, 4>{"proved", "covered", "bounded", "violation"};
}

constexpr auto words(result::Rung /*type*/) {
  return std::array<std::string_view, 4>{"none", "plug", "edges", "all"};
}

constexpr auto words(result::Limit::Kind /*type*/) {
  return std::array<std::string_view, 3>{"search", "gap", "shard"};
}

// Members whose key is their name. To rename one of these changes the format.
#define WALCRASH_KEY(unused, object, member) key(BOOST_PP_STRINGIZE(member), (object).member);
#define WALCRASH_KEYS(object, ...) \
  BOOST_PP_SEQ_FOR_EACH(WALCRASH_KEY, object, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))

// Each `keys` names the members of one struct, for writing and for reading alike.
template <typename Value, typename Struct>
concept Is = std::same_as<std::remove_const_t<Value>, Struct>;

void keys(Is<result::Call> auto& call, const auto& key) {
  WALCRASH_KEYS(call, number, name, kind, path, text, process, source);
}

void keys(Is<result::Loss> auto& loss, const auto& key) {
  WALCRASH_KEYS(loss, call, part, rule, sentence, why);
}

void keys(Is<result::Repair> auto& repair, const auto& key) {
  WALCRASH_KEYS(repair, text, outcome, after_calls);
}

void keys(Is<result::Confirmation> auto& confirmation, const auto& key) {
  WALCRASH_KEYS(confirmation, filesystem, kernel, mount_options, images, image, output);
}

void keys(Is<result::Window> auto& window, const auto& key) {
  WALCRASH_KEYS(window, held, inside, calls_inside, until);
}

void keys(Is<decltype(result::Finding::stage)> auto& stage, const auto& key) {
  key("pass", stage.first);
  key("losses", stage.second);
}

void keys(Is<result::Finding> auto& finding, const auto& key) {
  WALCRASH_KEYS(finding, fingerprint, cause, occurrences, stage, crash, calls_before, last_promise,
                lost, lost_calls, surviving_calls, check, output, failure, expected, state, replay,
                repair, hints, accepted, schedule, confirm, confirmation, bad_call);
}

void keys(Is<result::Activity> auto& activity, const auto& key) {
  WALCRASH_KEYS(activity, process, kind, path, count);
}

void keys(Is<result::Tested> auto& tested, const auto& key) {
  WALCRASH_KEYS(tested, walcrash, server, settings);
}

void keys(Is<result::Scope> auto& scope, const auto& key) {
  WALCRASH_KEYS(scope, cover, covered, sector, calls, syncs, marks, ignored, faults, activity,
                notes, limits);
  key("limit_kinds", Kinds{&scope.limits});
  WALCRASH_KEYS(scope, warnings, windows, tested);
}

void keys(Is<result::Shard> auto& shard, const auto& key) {
  WALCRASH_KEYS(shard, index, count);
}

void keys(Is<result::Share> auto& share, const auto& key) {
  key("shard", share.shard);
  key("work", Digest{&share.work});
  key("deals", Digest{&share.deals});
}

void keys(Is<result::Result> auto& result, const auto& key) {
  WALCRASH_KEYS(result, name, model, verdict, crash_points, checker_runs, classes, seconds, scope,
                violations, share);
}

void keys(Is<result::MatrixEntry> auto& entry, const auto& key) {
  keys(entry.result, key);
  WALCRASH_KEYS(entry, set, column);
  key("syscalls", entry.calls);
  WALCRASH_KEYS(entry, syncs, expected);
}

// For reading: the other keys of a scenario follow from its results.
void keys(Is<result::ScenarioResult> auto& scenario, const auto& key) {
  WALCRASH_KEYS(scenario, name, expect, finding, error);
}

void keys(Is<result::Assignment> auto& assignment, const auto& key) {
  key("shard", assignment.shard);
  key("work", Digest{&assignment.work});
  key("names", assignment.names);
}

}  // namespace walcrash::report
