#include <array>

#include <fmt/ranges.h>

#include "oracle/random.h"
#include "walcrash/base/error.h"

namespace walcrash::oracle {
namespace {

using model::Kind;
using model::Kinds;

constexpr std::size_t kBytesPerRule = 6;
constexpr std::size_t kMostRules = 3;

constexpr std::array<std::string_view, 20> kKinds{
    "in-place",       "fill",  "trim",      "grow",     "resize",       "allocation", "mode",
    "create",         "mkdir", "hard-link", "unlink",   "plain-rename", "move-in",    "move-out",
    "move-directory", "cut",   "punch",     "exchange", "first-link",   "append"};
constexpr std::array<std::string_view, 6> kOrderScopes{"cell", "name",      "call",
                                                       "file", "directory", "filesystem"};
constexpr std::array<std::string_view, 8> kBarrierScopes{
    "file", "range", "directory", "both-directories", "names", "path", "new-path", "filesystem"};
constexpr std::array<std::string_view, 7> kCalls{"fsync", "fdatasync", "O_DSYNC",        "O_SYNC",
                                                 "msync", "syncfs",    "sync_file_range"};
constexpr std::array<std::string_view, 3> kAtomicScopes{"call", "block", "RWF_ATOMIC"};
constexpr std::array<std::string_view, 3> kTargets{"any", "file", "directory"};
constexpr std::array<std::string_view, 7> kHazards{
    "stale-bytes",  "block-reuse",  "failed-sync",     "lazy-allocation",
    "lagging-size", "passing-name", "two-step-replace"};

const std::vector<model::Model>& builtin_models() {
  static const std::vector<model::Model> kModels = model::load_all({"all"});
  return kModels;
}

// One kind, or some of the groups.
Kinds random_kinds(Choices& choices) {
  const std::size_t choice = choices.below(3 * kKinds.size());
  if (choice < kKinds.size()) return {static_cast<Kind>(choice)};
  const std::array groups{model::kData, model::kSize, model::kEntry,
                          Kinds{Kind::kAllocation, Kind::kMode}};
  const std::size_t mask = 1 + (choice % 15);
  Kinds kinds;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if ((mask >> i & 1U) != 0) kinds.add(groups.at(i));
  }
  return kinds;
}

model::Rule random_rule(Choices choices) {
  model::Rule rule{.says = "A random rule."};
  const std::size_t form = choices.below(8);
  if (form < 3) {
    rule.body = model::Order{random_kinds(choices), random_kinds(choices),
                             static_cast<model::Order::Scope>(choices.below(kOrderScopes.size()))};
  } else if (form < 6) {
    rule.body =
        model::Barrier{{static_cast<model::Call>(choices.below(2)),
                        static_cast<model::Call>(choices.below(kCalls.size()))},
                       static_cast<model::Barrier::Target>(choices.below(kTargets.size())),
                       random_kinds(choices),
                       static_cast<model::Barrier::Scope>(choices.below(kBarrierScopes.size()))};
  } else if (form < 7) {
    rule.body =
        model::Atomic{random_kinds(choices),
                      static_cast<model::Atomic::Scope>(choices.below(kAtomicScopes.size()))};
  } else {
    rule.body = static_cast<model::Hazard>(choices.below(kHazards.size()));
  }
  return rule;
}

template <typename Enum>
std::string words(model::Set<Enum> set, std::span<const std::string_view> names) {
  std::vector<std::string> found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (set.has(static_cast<Enum>(i))) found.emplace_back(names[i]);
  }
  return fmt::to_string(fmt::join(found, ","));
}

struct RuleText {
  std::string operator()(const model::Order& order) const {
    return fmt::format("{} needs {} within {}", words(order.effects, kKinds),
                       words(order.needs, kKinds), kOrderScopes.at(index_of(order.within)));
  }
  std::string operator()(const model::Barrier& barrier) const {
    return fmt::format("{} on {} forces {} within {}", words(barrier.calls, kCalls),
                       kTargets.at(index_of(barrier.on)), words(barrier.forces, kKinds),
                       kBarrierScopes.at(index_of(barrier.within)));
  }
  std::string operator()(const model::Atomic& atomic) const {
    return fmt::format("joins {} within {}", words(atomic.joins, kKinds),
                       kAtomicScopes.at(index_of(atomic.within)));
  }
  std::string operator()(model::Hazard hazard) const {
    return std::string(kHazards.at(index_of(hazard)));
  }
};

}  // namespace

model::Model random_model(Choices& choices) {
  const std::vector<model::Model>& builtin = builtin_models();
  model::Model model = builtin[choices.one_in(3) ? 0 : choices.below(builtin.size())];
  const std::size_t added = choices.among<std::size_t>({0, 0, 0, 1, 2, kMostRules});
  for (std::size_t i = 0; i < added; ++i) {
    if (choices.one_in(3)) {
      const auto dropped =
          model.rules.begin() + static_cast<std::ptrdiff_t>(choices.below(model.rules.size()));
      model.name += " without " + dropped->name;
      model.rules.erase(dropped);
    }
    model.rules.push_back(random_rule(choices.take(kBytesPerRule)));
    model.rules.back().name = fmt::format("random-{}", i);
  }
  return model;
}

std::string describe(const model::Model& model) {
  std::string text = model.name;
  for (const model::Rule& rule : model.rules) {
    if (rule.origin.empty()) text += "\n  and " + std::visit(RuleText{}, rule.body);
  }
  return text;
}

}  // namespace walcrash::oracle
