// Walks a trace under a model, and builds its Effects.

#include <algorithm>
#include <map>
#include <set>

#include "walcrash/base/error.h"
#include "walcrash/base/stop.h"
#include "walcrash/sim/effects/barriers.h"
#include "walcrash/sim/effects/effects.h"
#include "walcrash/sim/effects/file_effects.h"
#include "walcrash/sim/effects/fresh_names.h"
#include "walcrash/sim/effects/ordering.h"
#include "walcrash/trace/describe.h"

namespace walcrash::sim {
namespace {

using model::Kind;

// The data that failed syncs gave up, each as its event and its sector.
using Abandoned = std::set<std::pair<EventId, std::uint64_t>>;

class Deriver {
 public:
  Deriver(const model::Model& model, Effects& effects, Abandoned& abandoned)
      : effects_(&effects),
        abandoned_(&abandoned),
        abandons_(hazard_rule(model, model::Hazard::kFailedSync) != nullptr),
        truncates_stepwise_(hazard_rule(model, model::Hazard::kStepwiseTruncation) != nullptr),
        names_(effects.trace()),
        fresh_(model, effects.trace(), names_),
        requests_(effects.trace()),
        ordering_(model, effects, requests_),
        barriers_(model, effects, names_, requests_),
        files_(model, effects,
               [this](Effect effect, Subject subject) { return issue(effect, subject); }) {}

  void run() {
    const auto& events = effects_->trace().events;
    const auto& added = effects_->variant.added;
    auto next_added = added.begin();
    for (;; ++now_.events) {
      throw_if_interrupted();
      now_.issued = static_cast<std::uint32_t>(effects_->effects.size());
      effects_->boundaries.push_back(now_);
      for (; next_added != added.end() && next_added->events == now_.events; ++next_added) {
        barrier({.inode = next_added->inode, .began = event()});
      }
      if (!events.has(event())) break;
      find_syncs_ahead();
      std::visit(*this, events[event()].action);
      ordering_.end_call();
    }
    crash_here();
  }

  void operator()(const trace::Create& create) {
    set_entry(create.entry, create.inode,
              is_directory(create.inode) ? Kind::kMkdir : Kind::kCreate);
    names_.apply(create);
  }

  void operator()(const trace::Link& link) {
    const bool is_first = !names_.node(link.inode).last_name;
    set_entry(link.entry, link.inode, is_first ? Kind::kFirstLink : Kind::kLink);
    names_.apply(link);
  }

  void operator()(const trace::Unlink& unlink) {
    const auto removed = names_.lookup(unlink.entry);
    const EffectId id = set_entry(unlink.entry, std::nullopt, Kind::kUnlink);
    names_.apply(unlink);
    release_if_nameless(removed, id);
  }

  void operator()(const trace::Rename& rename) {
    const auto [from, to, exchange] = rename;
    const auto moved = names_.lookup(from);
    const auto replaced = names_.lookup(to);
    const auto returned = exchange ? replaced : std::nullopt;
    const FreshNames::Hazards hazards = fresh_.hazards(rename);
    const Kind within_directory = exchange ? Kind::kExchange : Kind::kRename;
    std::pair kinds{within_directory, within_directory};
    if (from.directory != to.directory || hazards.is_move) {
      if (is_directory(moved) || is_directory(returned)) {
        kinds = {Kind::kMoveDirectory, Kind::kMoveDirectory};
      } else if (!exchange) {
        kinds = {Kind::kMoveIn, Kind::kMoveOut};
      }
    }
    if (hazards.uncovered) set_entry(to, hazards.uncovered, Kind::kUnlink, from.directory);
    if (hazards.unlinks_first) {
      set_entry(to, std::nullopt, Kind::kUnlink, from.directory);
      names_.apply(trace::Unlink{to});
    }
    const EffectId id = set_entry(to, moved, kinds.first, from.directory, hazards.skips_replaced);
    if (hazards.former_holder) set_entry(from, hazards.former_holder, kinds.second, to.directory);
    set_entry(from, returned, kinds.second, to.directory);
    names_.apply(rename);
    for (const trace::Entry entry : hazards.made_again) {
      const InodeId far_end = (entry == to ? from : to).directory;
      set_entry(entry, std::nullopt, Kind::kUnlink, far_end);
      // Without the exchange, a directory would have two names.
      const auto named = names_.lookup(entry);
      set_entry(entry, named, Kind::kLink, far_end, /*may_skip_name=*/!is_directory(named));
    }
    release_if_nameless(replaced, id);
  }

  void operator()(const trace::Write& write) { files_.write(write, event()); }

  void operator()(const trace::Truncate& truncate) {
    constexpr std::uint64_t kStep = std::uint64_t{32} << 20U;
    const std::uint64_t size = files_.size_of(truncate.inode);
    if (truncates_stepwise_ && size > truncate.size + kStep) {
      files_.truncate({truncate.inode, size - kStep});
      ordering_.end_call();
    }
    files_.truncate(truncate);
  }

  void operator()(const trace::Allocate& allocate) { files_.allocate(allocate); }

  void operator()(const trace::SetPermissions& change) {
    auto& values = effects_->permissions;
    CellId& cell = effects_->inodes[change.inode].permissions;
    if (cell == kNone<CellId>) {
      cell = effects_->cells.add({Cell::Kind::kPermissions, change.inode, 0, values.size()});
      values.push_back(effects_->trace().inodes[change.inode].permissions);
    }
    values.push_back(change.permissions);
    issue({.value = values.size() - 1, .cell = cell, .kind = Kind::kMode}, {.file = change.inode});
  }

  void operator()(const trace::Sync& sync) {
    if (std::ranges::binary_search(effects_->variant.dropped, event())) return;
    if (sync.error == 0) {
      barrier(sync, effects_->trace().events[event()].request);
    } else if (abandons_) {
      abandon(sync);
    }
  }

  void operator()(const trace::Mark& /*mark*/) {
    crash_here();
    ++now_.promises;
    ++now_.marks;
  }

  void operator()(const trace::Exit& /*exit*/) {
    crash_here();
    ++now_.promises;
  }

  void operator()(const trace::Injected& /*fault*/) {}

 private:
  EventId event() const { return id_at<EventId>(now_.events); }

  bool is_directory(std::optional<InodeId> inode) const {
    return inode && effects_->trace().inodes[*inode].type == trace::FileType::kDirectory;
  }

  // A request runs only once the syncs that it is linked behind are done, whenever the program
  // learns of that.
  void find_syncs_ahead() {
    behind_.clear();
    const auto& events = effects_->trace().events;
    if (events[event()].request == trace::RequestId{} || !trace::is_change(events[event()].action))
      return;
    for (const EventId ahead : requests_.syncs_before(events[event()].request)) {
      const auto& sync = std::get<trace::Sync>(events[ahead].action);
      if (sync.began > event() || std::ranges::binary_search(effects_->variant.dropped, ahead))
        continue;
      if (!sync_joins_.contains(ahead)) {
        const std::vector<EffectId> reach = barriers_.reach_of(sync, events[ahead].request);
        const EffectId join = sync_joins_[ahead] =
            effects_->add({.event = event(), .role = Effect::Role::kJoin});
        for (const EffectId id : reach) effects_->require(join, id);
      }
      behind_.push_back(sync_joins_[ahead]);
    }
  }

  EffectId issue(Effect effect, Subject subject) {
    effect.event = event();
    effect.abandoned = model::kData.has(effect.kind) &&
                       abandoned_->contains({effect.event, effects_->cells[effect.cell].index});
    subject.id = effects_->add(effect);
    for (const EffectId join : behind_) effects_->require(subject.id, join);
    ordering_.issue(subject);
    barriers_.issue(subject);
    return subject.id;
  }

  EffectId set_entry(trace::Entry entry, std::optional<InodeId> inode, Kind kind,
                     std::optional<InodeId> far_end = std::nullopt, bool may_skip_name = false) {
    const auto old = names_.lookup(entry);
    fresh_.changed(entry, event());
    auto& cells = effects_->cells;
    const auto [found, added] =
        effects_->inodes[entry.directory].entries.try_emplace(entry.name, cells.next_id());
    if (added) {
      cells.add({Cell::Kind::kEntry, entry.directory, index_of(entry.name), entry_value(old)});
    }
    return issue({.value = entry_value(inode), .cell = found->second, .kind = kind},
                 {.file = inode,
                  .unnamed = old,
                  .directory = entry.directory,
                  .other_directory = far_end == entry.directory ? std::nullopt : far_end,
                  .may_skip_name = may_skip_name});
  }

  void release_if_nameless(std::optional<InodeId> inode, EffectId freeing) {
    if (inode && names_.node(*inode).names.empty()) files_.release(*inode, freeing);
  }

  void barrier(const trace::Sync& sync, trace::RequestId request = {}) {
    ensure(sync.began <= event(), "a sync ends before it begins");
    fresh_.synced(sync);
    files_.synced(sync);
    if (!barriers_.sync(sync, request, now_.moment)) return;
    crash_here();
    ++now_.moment;
  }

  void abandon(const trace::Sync& sync) {
    for (const Effect& effect : effects_->effects) {
      if (effect.forced != kNever || effect.cell == kNone<CellId>) continue;
      const Cell& cell = effects_->cells[effect.cell];
      if (cell.kind != Cell::Kind::kSector) continue;
      if (effects_->trace().roots.is_synced_by(cell.inode, sync) ||
          (cell.inode == sync.inode && !sync.range.within(effects_->bytes_of(cell)).empty())) {
        abandoned_->emplace(effect.event, cell.index);
      }
    }
  }

  void crash_here() {
    auto& points = effects_->points;
    const bool implied = !points.empty() && points.back().issued == now_.issued &&
                         points.back().promises == now_.promises;
    points.emplace_back(now_).implied = implied;
  }

  Effects* effects_;
  Abandoned* abandoned_;
  bool abandons_;
  bool truncates_stepwise_;
  CrashPoint now_;
  trace::Tree names_;  // follows the entries alone
  FreshNames fresh_;
  trace::RequestOrder requests_;
  // For each sync that is still to return, and that a request is linked behind: a join of all that
  // it will force. Then those of them that the present event needs.
  std::map<EventId, EffectId> sync_joins_;
  std::vector<EffectId> behind_;
  Ordering ordering_;
  Barriers barriers_;
  FileEffects files_;
};

// A table that doubles holds its contents twice for a moment, which is the peak of a long trace.
void reserve_for_writes(Effects& all) {
  constexpr std::size_t kMost = std::size_t{1} << 24U;
  const std::uint64_t sector = all.variant.sector;
  std::size_t effects = 0;
  for (const trace::Event& event : all.trace().events) {
    const auto* write = std::get_if<trace::Write>(&event.action);
    const std::uint64_t bytes = write != nullptr ? write->data.size : 0;
    effects += (bytes / sector) + (bytes / kBlockSize) + 3;
  }
  all.effects.reserve(std::min(effects, kMost));
  all.cells.reserve(std::min(effects, kMost));
  all.boundaries.reserve(all.trace().events.size() + 1);
}

void index_histories(Effects& all) {
  all.histories.reserve(all.effects.size());
  for (Cell& cell : all.cells) {
    cell.history = static_cast<std::uint32_t>(all.histories.size());
    for (EffectId id = cell.last; id != kNone<EffectId>; id = all.effects[id].previous) {
      all.histories.push_back(id);
    }
    std::reverse(all.histories.begin() + cell.history, all.histories.end());
  }
}

void index_settled(Effects& all) {
  std::uint32_t first = 0;
  const auto settled = [&](Moment moment) {
    const Effect& effect = all.effects[id_at<EffectId>(first)];
    return effect.forced < moment || effect.role == Effect::Role::kJoin;
  };
  for (Moment moment = 0; moment <= all.boundaries.back().moment + all.variant.added.size();
       ++moment) {
    while (first < all.effects.size() && settled(moment)) ++first;
    all.settled.push_back(first);
  }
}

}  // namespace

EffectsPtr derive_effects(const CatalogPtr& catalog, const model::Model& model,
                          const Variant& variant) {
  // Which data is abandoned shows only at the failed sync, but bears on the rules from the write
  // on. So a trace with failed syncs is walked until no more is found.
  Abandoned abandoned;
  while (true) {
    const std::size_t known = abandoned.size();
    auto effects = std::make_shared<Effects>(catalog, variant);
    reserve_for_writes(*effects);
    Deriver(model, *effects, abandoned).run();
    if (abandoned.size() > known) continue;
    index_histories(*effects);
    index_settled(*effects);
    return effects;
  }
}

}  // namespace walcrash::sim
