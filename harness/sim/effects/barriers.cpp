#include "walcrash/sim/effects/barriers.h"

#include <algorithm>

namespace walcrash::sim {
namespace {

using Scope = model::Barrier::Scope;
using Target = model::Barrier::Target;

// The two list the calls in the same order.
constexpr model::Call barrier_call(trace::SyncKind kind) {
  return static_cast<model::Call>(kind);
}
static_assert(barrier_call(trace::SyncKind::kDirsyncFlag) == model::Call::kDirsyncFlag);

model::Set<model::Call> calls_made(const Effects& effects) {
  model::Set<model::Call> calls;
  if (!effects.variant.added.empty()) calls.add(model::Call::kFsync);
  for (const trace::Event& event : effects.trace().events) {
    if (const auto* sync = std::get_if<trace::Sync>(&event.action)) {
      calls.add(barrier_call(sync->kind));
    }
  }
  return calls;
}

}  // namespace

Barriers::Barriers(const model::Model& model, Effects& effects, const trace::Tree& names,
                   const trace::RequestOrder& requests)
    : effects_(&effects),
      names_(&names),
      requests_(&requests),
      lagging_size_(hazard_rule(model, model::Hazard::kLaggingSize) != nullptr) {
  const auto made = calls_made(effects);
  for (const model::Rule& rule : model.rules) {
    const auto* barrier = std::get_if<model::Barrier>(&rule.body);
    if (barrier != nullptr && barrier->calls.meets(made)) barriers_.push_back({*barrier});
  }
}

void Barriers::issue(const Subject& subject) {
  const Effect& effect = effects_->effects[subject.id];
  if (effect.abandoned) return;
  for (Barrier& barrier : barriers_) {
    if (!barrier.rule.forces.has(effect.kind)) continue;
    const auto await = [&](std::optional<InodeId> scope) {
      if (scope) barrier.pending[*scope].push_back(subject.id);
    };
    switch (barrier.rule.within) {
      case Scope::kFile:
        await(subject.file);
        await(subject.unnamed);
        break;
      case Scope::kRange:
        if (subject.block && !model::kSize.has(effect.kind)) await(subject.file);
        break;
      case Scope::kDirectory: await(subject.directory); break;
      case Scope::kBothDirectories:
        await(subject.directory);
        await(subject.other_directory);
        if (subject.other_directory) barrier.awaiting_two.insert(subject.id);
        break;
      case Scope::kNames:
      case Scope::kPath:
      case Scope::kNewPath: break;
      case Scope::kFilesystem: await(root_of(*effects_, subject)); break;
    }
  }
}

bool Barriers::sync(const trace::Sync& sync, trace::RequestId request, Moment moment) {
  moment_ = moment;
  forced_any_ = false;
  apply_all(sync, request);
  return forced_any_;
}

std::vector<EffectId> Barriers::reach_of(const trace::Sync& sync, trace::RequestId request) {
  reach_.emplace();
  apply_all(sync, request);
  return std::exchange(reach_, std::nullopt).value();
}

bool Barriers::covers(EffectId id, EffectId covered) const {
  return id < covered && requests_->is_done(effects_->effects[id].event, began_, request_);
}

void Barriers::apply_all(const trace::Sync& sync, trace::RequestId request) {
  began_ = sync.began;
  request_ = request;
  const auto covered = id_at<EffectId>(effects_->boundaries.at(index_of(sync.began)).issued);
  const bool directory = effects_->trace().inodes[sync.inode].type == trace::FileType::kDirectory;
  const Target other = directory ? Target::kFile : Target::kDirectory;
  for (Barrier& barrier : barriers_) {
    if (barrier.rule.calls.has(barrier_call(sync.kind)) && barrier.rule.on != other) {
      apply(barrier, sync, covered);
    }
  }
}

void Barriers::apply(Barrier& barrier, const trace::Sync& sync, EffectId covered) {
  const Scope scope = barrier.rule.within;
  if (scope == Scope::kNames || scope == Scope::kPath)
    force_path(barrier.rule, sync.inode, covered);
  if (scope == Scope::kNewPath) force_new_path(barrier.rule, sync.inode, covered);
  if (scope == Scope::kRange) force_size(barrier.rule, sync, covered);

  const InodeId root = effects_->trace().roots.holding(sync.inode);
  const auto pending = barrier.pending.find(scope == Scope::kFilesystem ? root : sync.inode);
  if (pending == barrier.pending.end()) return;
  std::erase_if(pending->second, [&](EffectId id) {
    const Effect& effect = effects_->effects[id];
    if (effect.forced != kNever) return true;
    if (!covers(id, covered)) return false;
    if (scope == Scope::kRange &&
        sync.range.within(effects_->bytes_of(effects_->cells[effect.cell])).empty()) {
      return false;
    }
    if (!barrier.awaiting_two.contains(id)) force(id);
    if (!reach_) barrier.awaiting_two.erase(id);
    return !reach_;
  });
}

// Forces the oldest size from which on the file always reaches the end of the range.
void Barriers::force_size(const model::Barrier& rule, const trace::Sync& sync, EffectId covered) {
  const CellId cell = effects_->inodes[sync.inode].size;
  if (cell == kNone<CellId>) return;
  const auto& all = effects_->effects;
  EffectId id = effects_->cells[cell].last;
  while (id != kNone<EffectId> && !covers(id, covered)) id = all[id].previous;
  if (id == kNone<EffectId> || all[id].value <= sync.range.begin) return;
  const std::uint64_t end = std::min(sync.range.end, all[id].value);
  for (; id != kNone<EffectId> && all[id].forced == kNever; id = all[id].previous) {
    // To force the steps that "lagging-size" adds to an fallocate would take states away.
    const auto& action = effects_->trace().events[all[id].event].action;
    if (all[id].kind == model::Kind::kGrow && std::holds_alternative<trace::Allocate>(action)) {
      continue;
    }
    const EffectId previous = all[id].previous;
    if ((previous == kNone<EffectId> ? effects_->cells[cell].start : all[previous].value) < end) {
      const EffectId reached = lags(id) ? previous : id;
      if (reached != kNone<EffectId> && rule.forces.has(all[reached].kind)) force(reached);
      return;
    }
  }
}

// Whether this is a step from inside a block to its end, in a write that goes on.
bool Barriers::lags(EffectId size) const {
  const Effect& step = effects_->effects[size];
  const auto* write = std::get_if<trace::Write>(&effects_->trace().events[step.event].action);
  if (!lagging_size_ || write == nullptr) return false;
  const std::uint64_t before = step.previous == kNone<EffectId>
                                   ? effects_->cells[step.cell].start
                                   : effects_->effects[step.previous].value;
  return before % kBlockSize != 0 && step.value < write->offset + write->data.size;
}

// The effect that made a name which is there now. None for one of the starting directory.
std::optional<EffectId> Barriers::maker_of(trace::Entry name) const {
  const auto& entries = effects_->inodes[name.directory].entries;
  const auto cell = entries.find(name.name);
  if (cell == entries.end()) return std::nullopt;
  return effects_->cells[cell->second].last;
}

void Barriers::force_path(const model::Barrier& rule, InodeId inode, EffectId covered) {
  for (const trace::Entry name : names_->node(inode).names) {
    if (const auto id = maker_of(name)) {
      if (!covers(*id, covered))
        continue;  // the sync may never have seen this name, nor what is above it
      if (rule.forces.has(effects_->effects[*id].kind)) force(*id);
    }
    if (rule.within == Scope::kPath) force_path(rule, name.directory, covered);
  }
}

void Barriers::force_new_path(const model::Barrier& rule, InodeId inode, EffectId covered) {
  const model::Barrier mkdirs{.forces = rule.forces & model::Kinds{model::Kind::kMkdir},
                              .within = Scope::kPath};
  for (const trace::Entry name : names_->node(inode).names) {
    const auto id = maker_of(name);
    if (!id || !covers(*id, covered) || !rule.forces.has(effects_->effects[*id].kind)) continue;
    force(*id);
    force_path(mkdirs, name.directory, *id);
  }
}

void Barriers::force(EffectId id) {
  if (reach_) return reach_->push_back(id);
  std::vector<EffectId> stack{id};
  while (!stack.empty()) {
    Effect& effect = effects_->effects[stack.back()];
    stack.pop_back();
    if (effect.forced != kNever) continue;
    effect.forced = moment_;
    forced_any_ = true;
    for (EdgeId edge = effect.needs; edge != kNone<EdgeId>;
         edge = effects_->edges[edge].next_need) {
      stack.push_back(effects_->edges[edge].needed);
    }
  }
}

}  // namespace walcrash::sim
