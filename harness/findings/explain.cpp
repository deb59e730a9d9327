#include "walcrash/findings/explain.h"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"

namespace walcrash::findings {
namespace {

using model::Hazard;
using sim::Cell;
using Role = sim::Effect::Role;

constexpr std::string_view kNoRule = "never-forced";
constexpr std::size_t kMaxPartsShown = 4;

// The narrowest barrier is the one that a program would use, and the inherited ones come first, so
// that a cause is the same under a model and those that extend it.
const model::Rule* barrier_for(const model::Model& model, model::Kind kind) {
  const model::Rule* widest = nullptr;
  for (const model::Rule& rule : model.rules) {
    const auto* barrier = std::get_if<model::Barrier>(&rule.body);
    if (barrier == nullptr || !barrier->forces.has(kind)) continue;
    if (barrier->within != model::Barrier::Scope::kFilesystem) return &rule;
    if (widest == nullptr) widest = &rule;
  }
  return widest;
}

// A lost rename is no news, but half of one is: says which hazard splits it.
std::string split_note(const model::Model& model, const sim::Effects& all,
                       const sim::Effect& lost) {
  const auto* rename = std::get_if<trace::Rename>(&all.trace().events[lost.event].action);
  if (rename == nullptr) return {};
  const model::Rule* rule = nullptr;
  if (lost.kind == model::Kind::kMoveOut) {
    if (rename->from.directory == rename->to.directory)
      rule = sim::hazard_rule(model, Hazard::kPassingName);
  } else if (lost.previous != sim::kNone<sim::EffectId> &&
             all.effects[lost.previous].event == lost.event) {
    rule = sim::hazard_rule(model, Hazard::kTwoStepReplace);
  }
  return rule == nullptr ? ""
                         : fmt::format(" Part of it is on disk, by {}: {}", rule->name, rule->says);
}

// That a sync of everything leaves something out needs a word.
std::string syncfs_note(const model::Model& model, const trace::Event& event,
                        const sim::Effect& lost) {
  if (std::get<trace::Sync>(event.action).kind != trace::SyncKind::kSyncfs) return {};
  for (const model::Rule& rule : model.rules) {
    const auto* barrier = std::get_if<model::Barrier>(&rule.body);
    if (barrier != nullptr && barrier->calls.has(model::Call::kSyncfs) &&
        !barrier->forces.has(lost.kind)) {
      return fmt::format(" By {}: {}", rule.name, rule.says);
    }
  }
  return {};
}

}  // namespace

std::string cause_text(const Cause& cause) {
  return fmt::to_string(fmt::join(cause, "; "));
}

std::string Explainer::cause_part(sim::EffectId lost) const {
  const sim::Effect& effect = effects_->effects[lost];
  const Cell& cell = effects_->cells[effect.cell];
  const result::Call& call = description_->call(effect.event);
  const model::Rule* rule = rule_for(effect);
  const std::string& path =
      cell.kind == Cell::Kind::kEntry ? call.path : description_->last_path(cell.inode);
  return fmt::format("{}: {} {}", rule != nullptr ? rule->name : kNoRule, call.kind,
                     search::mask_names(path));
}

Cause Explainer::cause(const search::CheckedState& failing) const {
  Cause cause;
  for (const sim::EffectId id : failing.lost) cause.insert(cause_part(id));
  if (cause.empty()) cause.insert("nothing lost");
  return cause;
}

std::vector<result::Loss> Explainer::losses(const search::CheckedState& failing) const {
  std::map<trace::EventId, std::vector<sim::EffectId>> by_call;
  for (const sim::EffectId id : failing.lost) by_call[effects_->effects[id].event].push_back(id);
  std::vector<result::Loss> losses;
  for (const auto& [event, ids] : by_call) {
    std::vector<std::string> parts;
    for (const sim::EffectId id : ids | std::views::take(kMaxPartsShown)) {
      parts.push_back(part(effects_->effects[id]));
    }
    if (ids.size() > parts.size())
      parts.push_back(fmt::format("{} more", ids.size() - parts.size()));
    const model::Rule* rule = rule_for(effects_->effects[ids.front()]);
    losses.push_back(
        {.call = description_->call(event),
         .part = fmt::to_string(fmt::join(parts, ", ")),
         .rule = rule != nullptr ? rule->name : std::string(kNoRule),
         .sentence = rule != nullptr ? rule->says : "No rule of the model forces this.",
         .why = why(ids.front(), failing.point) +
                split_note(*model_, *effects_, effects_->effects[ids.front()])});
  }
  return losses;
}

std::optional<trace::EventId> Explainer::forcing_sync(sim::EffectId id) const {
  const auto& boundaries = effects_->boundaries;
  const auto after = std::ranges::upper_bound(boundaries, effects_->effects[id].forced, {},
                                              &sim::CrashPoint::moment);
  if (after == boundaries.end()) return std::nullopt;
  const auto event = id_at<trace::EventId>(after->events - 1);
  if (!std::holds_alternative<trace::Sync>(effects_->trace().events[event].action)) {
    return std::nullopt;
  }
  return event;
}

const model::Rule* Explainer::rule_for(const sim::Effect& effect) const {
  if (effect.abandoned) return sim::hazard_rule(*model_, Hazard::kFailedSync);
  if (effect.role == Role::kReuse) return sim::hazard_rule(*model_, Hazard::kBlockReuse);
  if (effect.kind == model::Kind::kAllocation) {
    return sim::hazard_rule(*model_, Hazard::kLazyAllocation);
  }
  return barrier_for(*model_, effect.kind);
}

std::string Explainer::part(const sim::Effect& effect) const {
  const Cell& cell = effects_->cells[effect.cell];
  const sim::Range bytes = effects_->bytes_of(cell);
  const std::string stretch = fmt::format("bytes {} to {}", bytes.begin, bytes.end);
  switch (cell.kind) {
    case Cell::Kind::kAllocation: return "the allocation of " + stretch;
    case Cell::Kind::kReuse:
      return fmt::format("the freeing of {}, which now hold another write's data", stretch);
    case Cell::Kind::kSector:
      if (effect.role == Role::kAfterStale) return stretch + ", which show stale bytes";
      return model::kZeroing.has(effect.kind) ? "the zeroing of " + stretch : stretch;
    case Cell::Kind::kSize: return "the new size of " + counted(effect.value, "byte");
    case Cell::Kind::kPermissions: return "the new mode and owner";
    case Cell::Kind::kEntry: break;
  }
  if (effect.kind == model::Kind::kMoveIn) return "the new name";
  if (effect.kind == model::Kind::kMoveOut) return "the removal of the old name";
  return "the " + description_->call(effect.event).kind;
}

std::string Explainer::why(sim::EffectId lost, const sim::CrashPoint& point) const {
  const sim::Effect& effect = effects_->effects[lost];
  const auto& events = effects_->trace().events;
  // The sync that a reader might take to cover it: the last before the crash, or the one that
  // failed.
  std::optional<trace::EventId> in_vain;
  const std::size_t end = effect.abandoned ? events.size() : point.events;
  for (std::size_t i = index_of(effect.event); i < end; ++i) {
    const auto event = id_at<trace::EventId>(i);
    const auto* sync = std::get_if<trace::Sync>(&events[event].action);
    if (sync == nullptr || std::ranges::binary_search(effects_->variant.dropped, event)) continue;
    if (effect.abandoned && sync->error != 0) {
      return fmt::format("Its write-back is given up at {}, and no later sync forces it.",
                         description_->cite(event));
    }
    in_vain = event;
  }
  const auto is_elsewhere = [&](trace::EventId sync) {
    const trace::Roots& roots = effects_->trace().roots;
    return roots.holding(std::get<trace::Sync>(events[sync].action).inode) !=
           roots.holding(effects_->cells[effect.cell].inode);
  };
  std::string text = "No call of the trace forces it.";
  if (const auto sync = forcing_sync(lost)) {
    text = fmt::format("Nothing forces it until {} returns.", description_->cite(*sync));
  }
  const std::string note =
      in_vain && !is_elsewhere(*in_vain) ? syncfs_note(*model_, events[*in_vain], effect) : "";
  if (in_vain)
    text += fmt::format(" The last sync before the crash, {}, {}.", description_->cite(*in_vain),
                        is_elsewhere(*in_vain) ? "is of another filesystem" : "does not");
  return text + note;
}

}  // namespace walcrash::findings
