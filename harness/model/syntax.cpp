#include "walcrash/model/syntax.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "walcrash/base/overloaded.h"
#include "walcrash/base/text.h"

namespace walcrash::model {
namespace {

template <typename T>
struct Word {
  std::string_view text;
  T value;
};

constexpr Kinds kMetadata = kSize | Kinds{Kind::kAllocation, Kind::kMode} | kEntry;
constexpr Kinds kAny = kData | kMetadata;
constexpr Kinds kContent = kData | kSize | Kinds{Kind::kAllocation};

// Larger groups come first, so that a set is written in the fewest words.
constexpr auto kKindWords = std::to_array<Word<Kinds>>({
    {"any", kAny},
    {"metadata", kMetadata},
    {"data", kData},
    {"size", kSize},
    {"entry", kEntry},
    {"overwrite", {Kind::kOverwrite, Kind::kAppend}},
    {"in-place", {Kind::kOverwrite}},
    {"append", {Kind::kAppend}},
    {"fill", {Kind::kFill}},
    {"zeroing", kZeroing},
    {"trim", {Kind::kTrim}},
    {"cut", {Kind::kCut}},
    {"punch", {Kind::kPunch}},
    {"grow", {Kind::kGrow}},
    {"resize", {Kind::kResize}},
    {"allocation", {Kind::kAllocation}},
    {"mode", {Kind::kMode}},
    {"create", {Kind::kCreate}},
    {"mkdir", {Kind::kMkdir}},
    {"link", {Kind::kLink, Kind::kFirstLink}},
    {"hard-link", {Kind::kLink}},
    {"first-link", {Kind::kFirstLink}},
    {"unlink", {Kind::kUnlink}},
    {"rename", {Kind::kRename, Kind::kExchange}},
    {"plain-rename", {Kind::kRename}},
    {"exchange", {Kind::kExchange}},
    {"move-in", {Kind::kMoveIn}},
    {"move-out", {Kind::kMoveOut}},
    {"move-directory", {Kind::kMoveDirectory}},
});

constexpr auto kCallWords = std::to_array<Word<Set<Call>>>({
    {"fsync", {Call::kFsync}},
    {"fdatasync", {Call::kFdatasync}},
    {"O_DSYNC", {Call::kDsyncWrite}},
    {"O_SYNC", {Call::kSyncWrite}},
    {"msync", {Call::kMsync}},
    {"syncfs", {Call::kSyncfs}},
    {"sync_file_range", {Call::kSyncFileRange}},
    {"dirsync", {Call::kDirsyncMount}},
    {"+D", {Call::kDirsyncFlag}},
});

constexpr auto kOrderScopes = std::to_array<Word<Order::Scope>>({
    {"cell", Order::Scope::kCell},
    {"name", Order::Scope::kName},
    {"call", Order::Scope::kCall},
    {"file", Order::Scope::kFile},
    {"directory", Order::Scope::kDirectory},
    {"filesystem", Order::Scope::kFilesystem},
});

constexpr auto kBarrierScopes = std::to_array<Word<Barrier::Scope>>({
    {"file", Barrier::Scope::kFile},
    {"range", Barrier::Scope::kRange},
    {"directory", Barrier::Scope::kDirectory},
    {"both-directories", Barrier::Scope::kBothDirectories},
    {"names", Barrier::Scope::kNames},
    {"path", Barrier::Scope::kPath},
    {"new-path", Barrier::Scope::kNewPath},
    {"filesystem", Barrier::Scope::kFilesystem},
});

constexpr auto kTargets = std::to_array<Word<Barrier::Target>>({
    {"file", Barrier::Target::kFile},
    {"directory", Barrier::Target::kDirectory},
});

constexpr auto kAtomicScopes = std::to_array<Word<Atomic::Scope>>({
    {"call", Atomic::Scope::kCall},
    {"block", Atomic::Scope::kBlock},
    {"RWF_ATOMIC", Atomic::Scope::kAtomicWrite},
});

constexpr auto kHazards = std::to_array<Word<Hazard>>({
    {"stale-bytes", Hazard::kStaleBytes},
    {"block-reuse", Hazard::kBlockReuse},
    {"failed-sync", Hazard::kFailedSync},
    {"lazy-allocation", Hazard::kLazyAllocation},
    {"lagging-size", Hazard::kLaggingSize},
    {"passing-name", Hazard::kPassingName},
    {"two-step-replace", Hazard::kTwoStepReplace},
    {"stepwise-truncation", Hazard::kStepwiseTruncation},
});

template <typename T, std::size_t N>
T read_word(const TomlValue& value, const std::array<Word<T>, N>& words) {
  std::vector<std::string> texts;
  for (const Word<T>& word : words) texts.emplace_back(word.text);
  return words[value.one_of(texts)].value;
}

template <typename T, std::size_t N>
T read_set(const TomlValue& value, const std::array<Word<T>, N>& words) {
  T set;
  for (const TomlValue& item : value.one_or_list()) set.add(read_word(item, words));
  if (set.empty()) value.reject("'{}' is empty, so the rule says nothing", value.key());
  return set;
}

template <typename T, std::size_t N>
std::string word_text(T value, const std::array<Word<T>, N>& words) {
  return fmt::format("\"{}\"", std::ranges::find(words, value, &Word<T>::value)->text);
}

template <typename T, std::size_t N>
std::string set_text(T set, const std::array<Word<T>, N>& words) {
  std::vector<std::string> texts;
  T written;
  for (const Word<T>& word : words) {
    if ((set & word.value) != word.value || !(written & word.value).empty()) continue;
    texts.push_back(fmt::format("\"{}\"", word.text));
    written.add(word.value);
  }
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

// Reads the kinds under `key`, each word of which must name one of those that the scope holds.
Kinds read_kinds(const TomlValue& table, std::string_view key, Kinds in_scope) {
  for (const TomlValue& item : table.at(key).one_or_list()) {
    if ((read_word(item, kKindWords) & in_scope).empty()) {
      item.reject("'{}' never applies within \"{}\", which holds only {}", item.text(),
                  table.at("within").text(), set_text(in_scope, kKindWords));
    }
  }
  return read_set(table.at(key), kKindWords);
}

Order read_order(const TomlValue& table) {
  table.allow_keys({"effects", "needs", "within"});
  const Order::Scope scope = read_word(table.at("within"), kOrderScopes);
  const bool of_entries = scope == Order::Scope::kName || scope == Order::Scope::kDirectory;
  const Kinds in_scope = of_entries ? kEntry : kAny;
  return {read_kinds(table, "effects", in_scope), read_kinds(table, "needs", in_scope), scope};
}

Kinds kinds_within(Barrier::Scope scope) {
  switch (scope) {
    case Barrier::Scope::kRange: return kContent;
    case Barrier::Scope::kBothDirectories:
      return {Kind::kMoveIn, Kind::kMoveOut, Kind::kMoveDirectory};
    case Barrier::Scope::kDirectory:
    case Barrier::Scope::kNames:
    case Barrier::Scope::kPath:
    case Barrier::Scope::kNewPath: return kEntry;
    default: return kAny;
  }
}

Barrier read_barrier(const TomlValue& table) {
  table.allow_keys({"calls", "on", "forces", "within"});
  Barrier barrier;
  barrier.calls = read_set(table.at("calls"), kCallWords);
  if (const auto on = table.find("on")) barrier.on = read_word(*on, kTargets);
  const TomlValue within = table.at("within");
  barrier.within = read_word(within, kBarrierScopes);
  barrier.forces = read_kinds(table, "forces", kinds_within(barrier.within));

  if (barrier.calls.has(Call::kSyncfs) &&
      (barrier.within != Barrier::Scope::kFilesystem || barrier.on != Barrier::Target::kAny)) {
    within.reject("syncfs is not about one file: it takes within = \"filesystem\", and no 'on'");
  }
  const bool of_directory = barrier.within == Barrier::Scope::kDirectory ||
                            barrier.within == Barrier::Scope::kBothDirectories;
  if (of_directory && barrier.on == Barrier::Target::kFile) {
    within.reject("a file has no entries; for a synced file's name use within = \"names\"");
  }
  if (barrier.within == Barrier::Scope::kRange && barrier.on == Barrier::Target::kDirectory) {
    within.reject("a directory has no range; use within = \"directory\"");
  }
  const bool syncs_directory = barrier.calls.meets(
      {Call::kFsync, Call::kFdatasync, Call::kDirsyncMount, Call::kDirsyncFlag});
  if ((of_directory || barrier.on == Barrier::Target::kDirectory) && !syncs_directory) {
    table.at("calls").reject("only fsync and fdatasync can be called on a directory");
  }
  return barrier;
}

Atomic read_atomic(const TomlValue& table) {
  table.allow_keys({"joins", "within"});
  const Atomic::Scope scope = read_word(table.at("within"), kAtomicScopes);
  return {read_kinds(table, "joins", scope == Atomic::Scope::kCall ? kAny : kContent), scope};
}

}  // namespace

Rule read_rule(const TomlValue& table) {
  table.allow_keys({"name", "says", "evidence", "order", "barrier", "atomic", "hazard"});
  const auto sentence = [&](std::string_view key) {
    const TomlValue value = table.at(key);
    if (trim(value.text()).empty()) value.reject("'{}' is empty", key);
    return std::string(trim(value.text()));
  };
  Rule rule{.name = sentence("name"), .says = sentence("says"), .evidence = sentence("evidence")};
  int bodies = 0;
  const auto read_body = [&](std::string_view key, const auto& read) {
    const auto value = table.find(key);
    if (!value) return;
    if (++bodies > 1) value->reject("rule '{}' says two things; make them two rules", rule.name);
    rule.body = read(*value);
  };
  read_body("order", read_order);
  read_body("barrier", read_barrier);
  read_body("atomic", read_atomic);
  read_body("hazard", [](const TomlValue& value) { return read_word(value, kHazards); });
  if (bodies == 0) {
    table.reject("rule '{}' needs one of 'order', 'barrier', 'atomic' and 'hazard'", rule.name);
  }
  return rule;
}

std::string body_text(const Rule& rule) {
  const auto order_text = [](const Order& order) {
    return fmt::format("order = {{ effects = {}, needs = {}, within = {} }}",
                       set_text(order.effects, kKindWords), set_text(order.needs, kKindWords),
                       word_text(order.within, kOrderScopes));
  };
  const auto barrier_text = [](const Barrier& barrier) {
    const std::string on =
        barrier.on == Barrier::Target::kAny ? "" : ", on = " + word_text(barrier.on, kTargets);
    return fmt::format("barrier = {{ calls = {}{}, forces = {}, within = {} }}",
                       set_text(barrier.calls, kCallWords), on,
                       set_text(barrier.forces, kKindWords),
                       word_text(barrier.within, kBarrierScopes));
  };
  const auto atomic_text = [](const Atomic& atomic) {
    return fmt::format("atomic = {{ joins = {}, within = {} }}", set_text(atomic.joins, kKindWords),
                       word_text(atomic.within, kAtomicScopes));
  };
  const auto hazard_text = [](Hazard hazard) { return "hazard = " + word_text(hazard, kHazards); };
  return std::visit(Overloaded{order_text, barrier_text, atomic_text, hazard_text}, rule.body);
}

std::string file_text(const Model& model) {
  std::string text =
      fmt::format("name = {}\nsummary = {}\n", toml_string(model.name), toml_string(model.summary));
  for (const Rule& rule : model.rules) {
    text +=
        fmt::format("\n[[rule]]\nname = {}\nsays = {}\nevidence = {}\n{}\n", toml_string(rule.name),
                    toml_string(rule.says), toml_string(rule.evidence), body_text(rule));
  }
  return text;
}

}  // namespace walcrash::model
