// The JSON key of each member. Only json.cpp includes this.
#pragma once

#include <array>
#include <concepts>
#include <string_view>
#include <type_traits>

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

// Each `keys` names the members of one struct, for writing and for reading alike.
template <typename Value, typename Struct>
concept Is = std::same_as<std::remove_const_t<Value>, Struct>;

void keys(Is<result::Call> auto& call, const auto& key) {
  key("number", call.number);
  key("name", call.name);
  key("kind", call.kind);
  key("path", call.path);
  key("text", call.text);
  key("process", call.process);
  key("source", call.source);
}

void keys(Is<result::Loss> auto& loss, const auto& key) {
  key("call", loss.call);
  key("part", loss.part);
  key("rule", loss.rule);
  key("sentence", loss.sentence);
  key("why", loss.why);
}

void keys(Is<result::Repair> auto& repair, const auto& key) {
  key("text", repair.text);
  key("outcome", repair.outcome);
  key("after_calls", repair.after_calls);
}

void keys(Is<decltype(result::Finding::stage)> auto& stage, const auto& key) {
  key("pass", stage.first);
  key("losses", stage.second);
}

void keys(Is<result::Finding> auto& finding, const auto& key) {
  key("fingerprint", finding.fingerprint);
  key("cause", finding.cause);
  key("occurrences", finding.occurrences);
  key("stage", finding.stage);
  key("crash", finding.crash);
  key("calls_before", finding.calls_before);
  key("last_promise", finding.last_promise);
  key("lost", finding.lost);
  key("lost_calls", finding.lost_calls);
  key("surviving_calls", finding.surviving_calls);
  key("check", finding.check);
  key("output", finding.output);
  key("failure", finding.failure);
  key("expected", finding.expected);
  key("state", finding.state);
  key("replay", finding.replay);
  key("repair", finding.repair);
  key("hints", finding.hints);
  key("accepted", finding.accepted);
}

void keys(Is<result::Activity> auto& activity, const auto& key) {
  key("process", activity.process);
  key("kind", activity.kind);
  key("path", activity.path);
  key("count", activity.count);
}

void keys(Is<result::Scope> auto& scope, const auto& key) {
  key("cover", scope.cover);
  key("covered", scope.covered);
  key("sector", scope.sector);
  key("calls", scope.calls);
  key("syncs", scope.syncs);
  key("marks", scope.marks);
  key("ignored", scope.ignored);
  key("faults", scope.faults);
  key("activity", scope.activity);
  key("notes", scope.notes);
  key("limits", scope.limits);
  key("limit_kinds", Kinds{&scope.limits});
  key("warnings", scope.warnings);
}

void keys(Is<result::Shard> auto& shard, const auto& key) {
  key("index", shard.index);
  key("count", shard.count);
}

void keys(Is<result::Share> auto& share, const auto& key) {
  key("shard", share.shard);
  key("work", Digest{&share.work});
  key("deals", Digest{&share.deals});
}

void keys(Is<result::Result> auto& result, const auto& key) {
  key("name", result.name);
  key("model", result.model);
  key("verdict", result.verdict);
  key("crash_points", result.crash_points);
  key("checker_runs", result.checker_runs);
  key("classes", result.classes);
  key("seconds", result.seconds);
  key("scope", result.scope);
  key("violations", result.violations);
  key("share", result.share);
}

void keys(Is<result::MatrixEntry> auto& entry, const auto& key) {
  keys(entry.result, key);
  key("set", entry.set);
  key("column", entry.column);
  key("syscalls", entry.calls);
  key("syncs", entry.syncs);
  key("expected", entry.expected);
}

// For reading: the other keys of a scenario follow from its results.
void keys(Is<result::ScenarioResult> auto& scenario, const auto& key) {
  key("name", scenario.name);
  key("expect", scenario.expect);
  key("error", scenario.error);
}

void keys(Is<result::Assignment> auto& assignment, const auto& key) {
  key("shard", assignment.shard);
  key("work", Digest{&assignment.work});
  key("names", assignment.names);
}

}  // namespace walcrash::report
