#include "oracle/rules.h"

#include <algorithm>

#include "walcrash/trace/tree.h"

namespace walcrash::oracle {
namespace {

using model::Barrier;
using model::Order;
using trace::InodeId;
using trace::Sync;

template <typename Body, typename Test>
bool any_rule(const model::Model& model, const Test& test) {
  return std::ranges::any_of(model.rules, [&](const model::Rule& rule) {
    const Body* body = std::get_if<Body>(&rule.body);
    return body != nullptr && test(*body);
  });
}

bool is_entry(const Change& change) {
  return change.cell.type == Cell::Type::kEntry;
}

bool overlaps(const Change& change, trace::Range range) {
  const std::uint64_t size = change.cell.type == Cell::Type::kSector ? change.bytes.size() : kBlock;
  return !range.within({change.cell.place, change.cell.place + size}).empty();
}

// One sync, and one change that was issued before it began.
struct Meeting {
  const Rules& rules;
  std::size_t event;
  const Sync& sync;
  std::size_t index;
  const Change& change;

  bool triggers(const Barrier& barrier, const Sync& call) const {
    const bool directory = rules.trace.inodes[call.inode].type == trace::FileType::kDirectory;
    return call.error == 0 && barrier.calls.has(static_cast<model::Call>(call.kind)) &&
           barrier.on != (directory ? Barrier::Target::kFile : Barrier::Target::kDirectory);
  }

  // The size that is forced is the one from which on the file always reached the range's end.
  bool is_size_that_reaches() const {
    std::vector<std::pair<std::optional<std::size_t>, std::uint64_t>> sizes{
        {std::nullopt, rules.trace.inodes[sync.inode].size}};
    for (std::size_t i = 0; i < rules.changes.size(); ++i) {
      const Change& other = rules.changes[i];
      if (other.cell == change.cell && other.event < index_of(sync.began)) {
        sizes.emplace_back(i, other.size);
      }
    }
    if (sizes.back().second <= sync.range.begin) return false;
    const std::uint64_t end = std::min(sync.range.end, sizes.back().second);
    const auto catches_up = [&](const Change& step) {
      return step.kind == model::Kind::kGrow &&
             std::holds_alternative<trace::Allocate>(rules.trace.events.at(step.event).action);
    };
    while (sizes.size() > 1 && (sizes[sizes.size() - 2].second >= end ||
                                catches_up(rules.changes[sizes.back().first.value()]))) {
      sizes.pop_back();
    }
    const std::optional<std::size_t> step = sizes.back().first;
    if (step && lags(rules.changes[*step], sizes[sizes.size() - 2].second)) sizes.pop_back();
    return sizes.back().first == index;
  }

  bool lags(const Change& step, std::uint64_t before) const {
    const auto* write = std::get_if<trace::Write>(&rules.trace.events.at(step.event).action);
    return has_hazard(rules.model, model::Hazard::kLaggingSize) && write != nullptr &&
           before % kBlock != 0 && step.size < write->offset + write->data.size;
  }

  bool in_range() const {
    if (change.cell.inode != sync.inode) return false;
    switch (change.cell.type) {
      case Cell::Type::kSector:
      case Cell::Type::kAllocation: return overlaps(change, sync.range);
      case Cell::Type::kSize: return is_size_that_reaches();
      default: return false;
    }
  }

  bool both_ends_synced(const Barrier& barrier) const {
    if (!is_entry(change)) return false;
    std::set<InodeId> waiting{change.cell.inode};
    if (const auto* move =
            std::get_if<trace::Rename>(&rules.trace.events.at(change.event).action)) {
      waiting = {move->from.directory, move->to.directory};
    }
    for (std::size_t i = change.event; i <= event; ++i) {
      const auto* call = std::get_if<Sync>(&rules.trace.events.at(i).action);
      if (call != nullptr && triggers(barrier, *call) && index_of(call->began) > change.event) {
        waiting.erase(call->inode);
      }
    }
    return waiting.empty();
  }

  // The last change to an entry before the sync returned, or null.
  const Change* last_change(trace::Entry entry) const {
    const Cell cell{Cell::Type::kEntry, entry.directory, index_of(entry.name)};
    const Change* last = nullptr;
    for (const Change& other : rules.changes) {
      if (other.cell == cell && other.event < event) last = &other;
    }
    return last;
  }

  trace::Tree names_now() const {
    trace::Tree tree(rules.trace);
    for (std::size_t i = 0; i < event; ++i) tree.apply(rules.trace.events.at(i).action);
    return tree;
  }

  // Only a path that has stood since event `since` counts.
  bool on_path(InodeId inode, bool upwards, std::size_t since) const {
    const trace::Tree tree = names_now();
    for (std::vector<trace::Entry> names = tree.node(inode).names; !names.empty();) {
      const trace::Entry entry = names.back();
      names.pop_back();
      const Change* maker = last_change(entry);
      if (maker != nullptr && maker->event >= since) continue;
      if (maker == &change) return true;
      if (!upwards) continue;
      for (const trace::Entry above : tree.node(entry.directory).names) names.push_back(above);
    }
    return false;
  }

  bool on_new_path(const Barrier& barrier) const {
    const trace::Tree tree = names_now();
    return std::ranges::any_of(tree.node(sync.inode).names, [&](trace::Entry entry) {
      const Change* maker = last_change(entry);
      return maker != nullptr && maker->event < index_of(sync.began) &&
             barrier.forces.has(maker->kind) &&
             (maker == &change ||
              (change.kind == model::Kind::kMkdir && on_path(entry.directory, true, maker->event)));
    });
  }

  bool in_scope(const Barrier& barrier) const {
    switch (barrier.within) {
      case Barrier::Scope::kFile: return change.on.contains(sync.inode);
      case Barrier::Scope::kRange: return in_range();
      case Barrier::Scope::kDirectory: return is_entry(change) && change.cell.inode == sync.inode;
      case Barrier::Scope::kBothDirectories: return both_ends_synced(barrier);
      case Barrier::Scope::kNames: return on_path(sync.inode, false, index_of(sync.began));
      case Barrier::Scope::kPath: return on_path(sync.inode, true, index_of(sync.began));
      case Barrier::Scope::kNewPath: return on_new_path(barrier);
      default: return share_filesystem(rules.trace, change.cell.inode, sync.inode);
    }
  }
};

}  // namespace

bool Rules::orders(std::size_t later, std::size_t earlier, bool spoiled) const {
  const Change& a = changes[later];
  const Change& b = changes[earlier];
  return any_rule<Order>(model, [&](const Order& order) {
    if (earlier >= later || !order.effects.has(a.kind) || !order.needs.has(b.kind)) return false;
    if (spoiled && order.within != Order::Scope::kCell) return false;
    switch (order.within) {
      case Order::Scope::kCell: return a.cell == b.cell;
      case Order::Scope::kName: return a.maker == earlier;
      case Order::Scope::kCall: return a.event == b.event;
      case Order::Scope::kFile:
        return std::ranges::any_of(a.on, [&](InodeId inode) { return b.on.contains(inode); });
      case Order::Scope::kDirectory:
        return is_entry(a) && is_entry(b) && a.cell.inode == b.cell.inode;
      default: return share_filesystem(trace, a.cell.inode, b.cell.inode);
    }
  });
}

bool Rules::joins(std::size_t a, std::size_t b) const {
  using Scope = model::Atomic::Scope;
  const Change& one = changes[a];
  const Change& other = changes[b];
  return one.event == other.event && any_rule<model::Atomic>(model, [&](model::Atomic atomic) {
           return atomic.joins.has(one.kind) && atomic.joins.has(other.kind) &&
                  (atomic.within != Scope::kBlock || (one.block && one.block == other.block)) &&
                  (atomic.within != Scope::kAtomicWrite ||
                   is_atomic_write(trace.events.at(one.event).action));
         });
}

bool Rules::forces(std::size_t event, std::size_t change) const {
  const auto* sync = std::get_if<Sync>(&trace.events.at(event).action);
  if (sync == nullptr || changes[change].event >= index_of(sync->began)) return false;
  const Meeting meeting{*this, event, *sync, change, changes[change]};
  return any_rule<Barrier>(model, [&](const Barrier& barrier) {
    return meeting.triggers(barrier, *sync) && barrier.forces.has(changes[change].kind) &&
           meeting.in_scope(barrier);
  });
}

bool Rules::spoils(std::size_t event, std::size_t change) const {
  const auto* sync = std::get_if<Sync>(&trace.events.at(event).action);
  const Change& data = changes[change];
  return sync != nullptr && sync->error != 0 && has_hazard(model, model::Hazard::kFailedSync) &&
         model::kData.has(data.kind) && data.event < event &&
         ((sync->kind == trace::SyncKind::kSyncfs &&
           share_filesystem(trace, data.cell.inode, sync->inode)) ||
          (data.cell.inode == sync->inode && overlaps(data, sync->range)));
}

}  // namespace walcrash::oracle
