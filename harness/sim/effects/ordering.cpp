#include "walcrash/sim/effects/ordering.h"

namespace walcrash::sim {

Ordering::Ordering(const model::Model& model, Effects& effects, const trace::RequestOrder& requests)
    : effects_(&effects), requests_(&requests) {
  for (const model::Rule& rule : model.rules) {
    if (const auto* order = std::get_if<model::Order>(&rule.body)) orders_.push_back({*order});
    if (const auto* atomic = std::get_if<model::Atomic>(&rule.body)) atomics_.push_back({*atomic});
  }
}

void Ordering::issue(const Subject& subject) {
  const Effect effect = effects_->effects[subject.id];
  for (Order& each : orders_) {
    if (each.rule.effects.has(effect.kind) || each.rule.needs.has(effect.kind)) {
      order(each, subject);
    }
  }
  for (Atomic& atomic : atomics_) {
    if (!atomic.rule.joins.has(effect.kind) || effect.abandoned) continue;
    const bool per_block = atomic.rule.within == model::Atomic::Scope::kBlock;
    if (per_block && !subject.block) continue;
    if (atomic.rule.within == model::Atomic::Scope::kAtomicWrite &&
        !trace::is_atomic_write(effects_->trace().events[effect.event].action)) {
      continue;
    }
    atomic.groups[per_block ? subject.block.value_or(0) : 0].push_back(subject.id);
  }
}

void Ordering::end_call() {
  for (Order& each : orders_) {
    if (each.rule.within == model::Order::Scope::kCall && !each.frontiers.empty())
      each.frontiers.clear();
  }
  for (Atomic& atomic : atomics_) {
    for (const auto& [block, ring] : atomic.groups) {
      for (std::size_t i = 0; i < ring.size(); ++i) {
        effects_->require(ring[i], ring[(i + 1) % ring.size()]);
      }
    }
    atomic.groups.clear();
  }
}

void Ordering::order(Order& order, const Subject& subject) {
  const auto within = [&](std::optional<InodeId> scope) {
    if (scope) advance(order.rule, order.frontiers[*scope], subject.id);
  };
  switch (order.rule.within) {
    case model::Order::Scope::kCell: order_cell(order.rule, subject.id); break;
    case model::Order::Scope::kName: {
      const Effect& effect = effects_->effects[subject.id];
      if (subject.unnamed && !subject.may_skip_name && effect.previous != kNone<EffectId> &&
          order.rule.effects.has(effect.kind) &&
          order.rule.needs.has(effects_->effects[effect.previous].kind)) {
        effects_->require(subject.id, effect.previous);
      }
      break;
    }
    case model::Order::Scope::kFile:
      within(subject.file);
      if (subject.unnamed != subject.file) within(subject.unnamed);
      break;
    case model::Order::Scope::kDirectory: within(subject.directory); break;
    case model::Order::Scope::kCall:
    case model::Order::Scope::kFilesystem: within(root_of(*effects_, subject)); break;
  }
}

// A cell's own history serves as its frontier, which saves one for each sector.
void Ordering::order_cell(const model::Order& rule, EffectId id) {
  const auto& all = effects_->effects;
  if (!rule.effects.has(all[id].kind)) return;
  for (EffectId earlier = all[id].previous; earlier != kNone<EffectId>;
       earlier = all[earlier].previous) {
    if (!rule.needs.has(all[earlier].kind)) continue;
    effects_->require(id, earlier);
    if (rule.effects.has(all[earlier].kind)) return;
  }
}

void Ordering::advance(const model::Order& rule, Frontier& frontier, EffectId id) {
  const Effect effect = effects_->effects[id];
  const bool ordered = rule.effects.has(effect.kind);
  const trace::RequestId request = effects_->trace().events[effect.event].request;
  std::vector<EffectId>& needed = frontier.needed;
  // The filesystem goes on without data whose write-back failed, so nothing waits for that.
  const bool is_needed = rule.needs.has(effect.kind) && !effect.abandoned;
  std::erase_if(frontier.unfinished, [&](EffectId earlier) {
    const EventId event = effects_->effects[earlier].event;
    if (requests_->is_done(event, effect.event)) {
      needed.push_back(earlier);
      return true;
    }
    if (!ordered || !requests_->is_done(event, effect.event, request)) return false;
    effects_->require(id, earlier);
    return is_needed && event == effect.event;
  });
  if (ordered && needed.size() > 1) {
    const EffectId join = effects_->add({.event = effect.event, .role = Effect::Role::kJoin});
    for (const EffectId earlier : needed) effects_->require(join, earlier);
    needed = {join};
  }
  if (ordered && !needed.empty()) effects_->require(id, needed.front());
  if (!is_needed) return;
  if (request != trace::RequestId{}) return frontier.unfinished.push_back(id);
  if (ordered) needed.clear();
  needed.push_back(id);
}

}  // namespace walcrash::sim
