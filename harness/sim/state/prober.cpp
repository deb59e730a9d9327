#include "walcrash/sim/state/prober.h"

#include <algorithm>
#include <array>
#include <bit>

namespace walcrash::sim {
namespace {

template <typename Key>
CellId find_cell(const std::map<Key, CellId>& cells, Key key) {
  const auto found = cells.find(key);
  return found == cells.end() ? kNone<CellId> : found->second;
}

std::uint64_t hash_of(trace::Permissions permissions) {
  const auto hash = hash_mix(hash_mix(permissions.mode, permissions.user), permissions.group);
  return permissions.attributes == trace::NameId{}
             ? hash
             : hash_mix(hash, index_of(permissions.attributes));
}

// Calls `visit` with each part of `range` that lies in one sector.
template <typename Visit>
void for_each_sector(Range range, std::uint32_t sector, Visit visit) {
  for (std::uint64_t at = range.begin - (range.begin % sector); at < range.end; at += sector) {
    visit(range.within({at, at + sector}));
  }
}

}  // namespace

Prober::Prober(StateClass& state_class)
    : state_class_(&state_class),
      effects_(&state_class.effects()),
      hashes_(std::bit_ceil(std::clamp<std::size_t>(effects_->effects.size() * 8, 256, 65536))),
      entries_(hashes_.size()) {}

std::uint64_t Prober::value(const Probe& probe) {
  switch (probe.kind) {
    case Probe::Kind::kEntry: return value_of({probe.inode, id_at<trace::NameId>(probe.a)});
    case Probe::Kind::kIsName:
      return value_of({probe.inode, id_at<trace::NameId>(probe.a)}) == probe.b ? 1 : 0;
    case Probe::Kind::kSize: return std::clamp(size(probe.inode), probe.a, probe.b);
    case Probe::Kind::kBytes: return hash_of_bytes(probe, cell_of(probe));
    case Probe::Kind::kMapped: {
      const CellId block = cell_of(probe);
      if (block != kNone<CellId>) return mapped(block) ? 1 : 0;
      return extents_in(effects_->trace().inodes[probe.inode], {probe.a, probe.b}).empty() ? 0 : 1;
    }
    case Probe::Kind::kPermissions: return hash_of(permissions(probe.inode));
    case Probe::Kind::kMarks: return state_class_->point().marks;
    case Probe::Kind::kExited: return state_class_->point().exited() ? 1 : 0;
    case Probe::Kind::kNothing: break;
  }
  return 0;
}

std::vector<EffectId> Prober::pin(std::span<const Probe> probes) {
  std::vector<EffectId> decisions;
  for (const Probe& probe : probes) pin(probe, decisions);
  return decisions;
}

std::uint64_t Prober::value_of(trace::Entry entry) const {
  const CellId cell = cell_of(entry);
  if (cell != kNone<CellId>) return state_class_->value(cell);
  const auto& entries = effects_->trace().inodes[entry.directory].entries;
  const auto found = entries.find(entry.name);
  return found == entries.end() ? entry_value(std::nullopt) : entry_value(found->second);
}

std::uint64_t Prober::size(InodeId file) const {
  const CellId cell = effects_->inodes[file].size;
  return cell == kNone<CellId> ? effects_->trace().inodes[file].size : state_class_->value(cell);
}

trace::Permissions Prober::permissions(InodeId inode) const {
  const CellId cell = effects_->inodes[inode].permissions;
  if (cell == kNone<CellId>) return effects_->trace().inodes[inode].permissions;
  return effects_->permissions[state_class_->value(cell)];
}

void Prober::read(InodeId file, std::uint64_t offset, std::span<char> out) const {
  Range left{offset, offset + out.size()};
  const auto copy = [&](ContentId from, Range part) {
    if (part.empty()) return;
    effects_->contents.read(from, file, part.begin, out.subspan(part.begin - offset, part.size()));
    left.begin = part.end;
  };
  const auto& blocks = effects_->inodes[file].blocks;
  for (auto at = blocks.lower_bound(offset / kBlockSize); at != blocks.end() && !left.empty();
       ++at) {
    const Range block = block_range(at->first);
    copy(kStart, left.within({.end = block.begin}));
    if (left.empty()) return;
    for_each_sector(left.within(block), effects_->variant.sector,
                    [&](Range part) { copy(content(at->second, part.begin), part); });
  }
  copy(kStart, left);
}

bool Prober::mapped(CellId block) const {
  bool found = false;
  for_each_sector(block_range(0), effects_->variant.sector,
                  [&](Range part) { found = found || content(block, part.begin) != kHole; });
  return found;
}

inline CellId Prober::cell_of(trace::Entry entry) const {
  const std::size_t key = (index_of(entry.directory) * 0x9e3779b1U) + index_of(entry.name);
  Located& slot = entries_[key & (entries_.size() - 1)];
  if (slot.entry != entry) [[unlikely]]
    slot = locate(entry);
  return slot.cell;
}

Prober::Located Prober::locate(trace::Entry entry) const {
  return {entry, find_cell(effects_->inodes[entry.directory].entries, entry.name)};
}

CellId Prober::cell_of(const Probe& probe) const {
  const Effects::InodeCells& cells = effects_->inodes[probe.inode];
  switch (probe.kind) {
    case Probe::Kind::kEntry:
    case Probe::Kind::kIsName:
      return cell_of(trace::Entry{probe.inode, id_at<trace::NameId>(probe.a)});
    case Probe::Kind::kSize: return cells.size;
    case Probe::Kind::kBytes:
    case Probe::Kind::kMapped: return find_cell(cells.blocks, probe.a / kBlockSize);
    case Probe::Kind::kPermissions: return cells.permissions;
    default: return kNone<CellId>;
  }
}

ContentId Prober::content(CellId block, std::uint64_t offset) const {
  const auto value = [&](CellId cell) {
    const Cell& found = effects_->cells[cell];
    return found.last == kNone<EffectId> ? found.start : state_class_->value(cell);
  };
  if (const auto foreign = id_at<ContentId>(value(reuse_cell(block))); foreign != kHole) {
    return foreign;
  }
  return value(block) == 0 ? kHole : id_at<ContentId>(value(effects_->sector_cell(block, offset)));
}

template <typename Compute>
std::uint64_t Prober::cached(std::uint64_t key, Compute compute) {
  Hashed& slot = hashes_[key & (hashes_.size() - 1)];
  if (slot.key != key) slot = {key, compute()};
  return slot.hash;
}

std::uint64_t Prober::hash_of_bytes(const Probe& probe, CellId block) {
  const Range range{probe.a, probe.b};
  std::uint64_t key = probe.hash();
  if (block != kNone<CellId>) {
    for_each_sector(range, effects_->variant.sector,
                    [&](Range part) { key = hash_mix(key, index_of(content(block, part.begin))); });
  }
  return cached(key, [&] {
    std::array<char, kBlockSize> buffer;  // NOLINT(*-member-init): `read` fills what is used
    read(probe.inode, range.begin, {buffer.data(), range.size()});
    return hash_bytes({buffer.data(), range.size()});
  });
}

template <typename Seen>
void Prober::pin_cell(CellId cell, Seen seen, std::vector<EffectId>& decisions) {
  // Only the free effects after the newest kept one can change the cell.
  const EffectId last = effects_->cells[cell].last;
  if (index_of(last) < state_class_->point().issued && state_class_->fate(last) == Fate::kKept)
    return;
  auto history = effects_->history(cell, state_class_->point());
  std::size_t first = history.size();
  while (first > 0 && state_class_->fate(history[first - 1]) != Fate::kKept) --first;
  if (first == history.size()) return;
  const auto& all = effects_->effects;
  const std::uint64_t base =
      first == 0 ? effects_->cells[cell].start : all[history[first - 1]].value;
  history = history.subspan(first);
  const auto is_free = [&](EffectId id) { return state_class_->fate(id) == Fate::kFree; };
  const auto decide = [&](EffectId id) {
    decisions.push_back(id);
    state_class_->fix(id, state_class_->default_fate());
  };

  if (state_class_->default_fate() == Fate::kLost) {
    for (const EffectId id : history) {
      if (is_free(id) && seen(all[id].value) != seen(base)) decide(id);
    }
    return;
  }
  // Of the newest effects that look alike, keeping the oldest is enough.
  std::optional<EffectId> oldest;
  std::uint64_t shown = 0;
  for (auto at = history.rbegin(); at != history.rend(); ++at) {
    if (!is_free(*at)) continue;
    const std::uint64_t value = seen(all[*at].value);
    if (oldest && value != shown) {
      decide(*oldest);
      return;
    }
    oldest = *at;
    shown = value;
  }
  if (oldest && shown != seen(base)) decide(*oldest);
}

void Prober::pin(const Probe& probe, std::vector<EffectId>& decisions) {
  const CellId cell = cell_of(probe);
  if (cell == kNone<CellId>) return;
  if (probe.kind == Probe::Kind::kBytes || probe.kind == Probe::Kind::kMapped) {
    pin_block(probe, cell, decisions);
    return;
  }
  const auto seen = [&](std::uint64_t value) -> std::uint64_t {
    switch (probe.kind) {
      case Probe::Kind::kIsName: return value == probe.b ? 1 : 0;
      case Probe::Kind::kSize: return std::clamp(value, probe.a, probe.b);
      case Probe::Kind::kPermissions: return hash_of(effects_->permissions[value]);
      default: return value;
    }
  };
  pin_cell(cell, seen, decisions);
}

void Prober::pin_block(const Probe& probe, CellId block, std::vector<EffectId>& decisions) {
  pin_cell(reuse_cell(block), std::identity(), decisions);
  if (state_class_->value(reuse_cell(block)) != index_of(kHole)) return;
  pin_cell(block, std::identity(), decisions);
  if (state_class_->value(block) == 0) return;
  for_each_sector({probe.a, probe.b}, effects_->variant.sector, [&](Range part) {
    const auto seen = [&](std::uint64_t value) -> std::uint64_t {
      const auto version = id_at<ContentId>(value);
      if (probe.kind == Probe::Kind::kMapped) return version == kHole ? 0 : 1;
      const Probe sector{Probe::Kind::kBytes, probe.inode, part.begin, part.end};
      return cached(hash_mix(sector.hash(), value),
                    [&] { return effects_->contents.hash(version, probe.inode, part); });
    };
    pin_cell(effects_->sector_cell(block, part.begin), seen, decisions);
  });
}

}  // namespace walcrash::sim
