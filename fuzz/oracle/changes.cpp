#include "oracle/changes.h"

#include <algorithm>

#include "walcrash/sim/effects/contents.h"

namespace walcrash::oracle {
namespace {

using model::Hazard;
using model::Kind;
using trace::Entry;
using trace::InodeId;
using trace::Range;

std::uint64_t round_down(std::uint64_t value, std::uint64_t unit) {
  return value - (value % unit);
}

// Runs the trace on plain strings, as the page cache would, and writes down each changed cell.
class Lister {
 public:
  Lister(const trace::Trace& trace, const model::Model& model, std::uint64_t sector)
      : trace_(trace), model_(model), sector_(sector) {
    for (std::size_t i = 0; i < trace.inodes.size(); ++i) {
      for (const auto& [offset, data] : trace.inodes[id_at<InodeId>(i)].extents) {
        for (auto at = round_down(offset, kBlock); at < offset + data.size; at += kBlock) {
          written_[{id_at<InodeId>(i), at}] = 0;
        }
      }
    }
  }

  Changes run() {
    for (; event_ < trace_.events.size(); ++event_) {
      std::visit([this](const auto& action) { this->apply(action); },
                 trace_.events.at(event_).action);
    }
    return {changes_, reuses_};
  }

 private:
  std::string& bytes(InodeId file) { return now_.nodes[file].bytes; }

  Change& add(Kind kind, Cell cell) {
    return changes_.emplace_back(
        Change{.event = event_, .kind = kind, .cell = cell, .on = {cell.inode}});
  }

  std::string padded(InodeId file, std::uint64_t offset, std::uint64_t size) {
    std::string part = bytes(file).substr(std::min(offset, bytes(file).size()), size);
    part.resize(size);
    return part;
  }

  void add_sectors(Kind kind, InodeId file, Range range, bool stale = false) {
    for (auto at = round_down(range.begin, sector_); at < range.end; at += sector_) {
      Change& change = add(kind, {Cell::Type::kSector, file, at});
      change.bytes = stale ? std::string(sector_, sim::kStaleByte) : padded(file, at, sector_);
      change.block = round_down(at, kBlock);
    }
  }

  // Each sector of a new block shows the pattern first, and then what it should.
  void add_stale_block(InodeId file, std::uint64_t block) {
    for (const bool stale : {true, false}) {
      add_sectors(Kind::kFill, file, {block, block + kBlock}, stale);
    }
  }

  void add_allocation(InodeId file, std::uint64_t block, bool mapped) {
    if (!has_hazard(model_, Hazard::kLazyAllocation)) return;
    Change& change = add(Kind::kAllocation, {Cell::Type::kAllocation, file, block});
    change.mapped = mapped;
    change.block = block;
  }

  // Whether a syncfs follows this write, and no write passes the block before one has covered all.
  bool stays_last(InodeId file, std::uint64_t block) const {
    bool is_synced = false;
    for (std::size_t i = event_; i < trace_.events.size(); ++i) {
      const trace::Action& action = trace_.events.at(i).action;
      const auto* write = std::get_if<trace::Write>(&action);
      if (write != nullptr && write->inode == file &&
          write->offset + write->data.size > block + kBlock)
        return false;
      const auto* sync = std::get_if<trace::Sync>(&action);
      if (sync == nullptr || sync->kind != trace::SyncKind::kSyncfs ||
          !share_filesystem(trace_, sync->inode, file))
        continue;
      if (sync->error == 0 && index_of(sync->began) == i) return true;
      is_synced = true;
    }
    return is_synced;
  }

  void write_block(InodeId file, std::uint64_t block, Range part, Kind again) {
    const auto [allocated, first] = written_.try_emplace({file, block}, event_);
    if (first) add_allocation(file, block, true);
    if (first && has_hazard(model_, Hazard::kStaleBytes)) {
      add_stale_block(file, block);
    } else {
      add_sectors(first ? Kind::kFill : again, file, part);
    }
    if (!has_hazard(model_, Hazard::kBlockReuse)) return;
    for (const Reuse& freed : freed_) {
      if (changes_[freed.freeing].event >= allocated->second) continue;
      if (!share_filesystem(trace_, freed.file, file)) continue;
      reuses_.push_back(
          {freed.freeing, freed.file, freed.block, event_, padded(file, block, kBlock)});
    }
  }

  void apply(const trace::Write& write) {
    const Range range{write.offset, write.offset + write.data.size};
    std::string& content = bytes(write.inode);
    const std::uint64_t old_size = content.size();
    content.resize(std::max(old_size, range.end));
    content.replace(range.begin, range.size(), trace_.payloads->text(write.data));
    for (auto block = round_down(std::min(old_size, range.begin), kBlock); block < range.end;
         block += kBlock) {
      const Range part = range.within({block, block + kBlock});
      if (!part.empty())
        write_block(write.inode, block, part,
                    part.end > old_size && stays_last(write.inode, block) ? Kind::kAppend
                                                                          : Kind::kOverwrite);
      const std::uint64_t reached = std::min(range.end, block + kBlock);
      if (reached <= old_size) continue;
      unsynced_from_.try_emplace(write.inode, old_size);
      Change& step = add(Kind::kGrow, {Cell::Type::kSize, write.inode});
      step.size = reached;
      step.block = block;
    }
  }

  // Zeroes what was written in `range`. The last zeroing of a block that lies wholly in it frees
  // it.
  void cut(InodeId file, Range range, Kind of_whole) {
    std::string& content = bytes(file);
    const Range inside = range.within({0, content.size()});
    if (inside.empty()) return;
    content.replace(inside.begin, inside.size(), inside.size(), '\0');
    std::vector<std::uint64_t> freed;
    for (auto block = round_down(inside.begin, kBlock); block < inside.end; block += kBlock) {
      if (!written_.contains({file, block})) continue;
      const bool whole = block >= range.begin && block + kBlock <= range.end;
      add_sectors(whole ? of_whole : Kind::kTrim, file, inside.within({block, block + kBlock}));
      if (!whole) continue;
      freed.push_back(block);
      freed_.push_back({changes_.size() - 1, file, block});
    }
    for (const std::uint64_t block : freed) {
      written_.erase({file, block});
      add_allocation(file, block, false);
    }
  }

  void resize(InodeId file, std::uint64_t size) {
    if (size == bytes(file).size()) return;
    bytes(file).resize(size);
    unsynced_from_.erase(file);
    add(Kind::kResize, {Cell::Type::kSize, file}).size = size;
  }

  void apply(const trace::Truncate& truncate) {
    const std::size_t earlier = freed_.size();
    cut(truncate.inode, {.begin = truncate.size}, Kind::kCut);
    resize(truncate.inode, truncate.size);
    // Here it is the new size that frees the blocks.
    for (Reuse& freed : std::span(freed_).subspan(earlier)) freed.freeing = changes_.size() - 1;
  }

  void apply(const trace::Allocate& allocate) {
    const Range range = allocate.range;
    const std::uint64_t size = bytes(allocate.inode).size();
    if (has_hazard(model_, Hazard::kLaggingSize) && range.end % kBlock != 0 && range.end < size &&
        unsynced_from_.contains(allocate.inode) && unsynced_from_[allocate.inode] < range.end) {
      for (const std::uint64_t reached : {range.end, size}) {
        Change& step = add(Kind::kGrow, {Cell::Type::kSize, allocate.inode});
        step.size = reached;
        step.block = round_down(reached - 1, kBlock);
      }
    }
    if (allocate.zeroes) {
      cut(allocate.inode, range, Kind::kPunch);
    } else if (has_hazard(model_, Hazard::kStaleBytes)) {
      for (auto block = round_down(range.begin, kBlock); block < range.end; block += kBlock) {
        if (!written_.contains({allocate.inode, block})) add_stale_block(allocate.inode, block);
      }
    }
    if (allocate.grows && allocate.range.end > bytes(allocate.inode).size()) {
      resize(allocate.inode, allocate.range.end);
    }
  }

  void apply(const trace::SetPermissions& set) {
    add(Kind::kMode, {Cell::Type::kMode, set.inode}).permissions = set.permissions;
  }

  InodeId at(Entry entry) {
    return now_.nodes[entry.directory].entries.at(trace_.names[entry.name]);
  }
  bool is_directory(InodeId inode) const {
    return trace_.inodes[inode].type == trace::FileType::kDirectory;
  }

  void set_entry(Kind kind, Entry entry, std::optional<InodeId> child) {
    auto& entries = now_.nodes[entry.directory].entries;
    const std::string& name = trace_.names[entry.name];
    Change& change = add(kind, {Cell::Type::kEntry, entry.directory, index_of(entry.name)});
    change.child = child;
    change.on.clear();
    if (entries.contains(name)) {
      change.on.insert(entries[name]);
      if (makers_.contains(entry)) change.maker = makers_[entry];
      vacated_[entry] = {event_, entries[name]};
      entries.erase(name);
    }
    if (!child) return;
    change.on.insert(*child);
    entries[name] = *child;
    makers_[entry] = changes_.size() - 1;
  }

  void apply(const trace::Create& create) {
    set_entry(is_directory(create.inode) ? Kind::kMkdir : Kind::kCreate, create.entry,
              create.inode);
  }
  void apply(const trace::Link& link) {
    const auto names_it = [&](const Change& change) {
      return change.cell.type == Cell::Type::kEntry && change.on.contains(link.inode);
    };
    const bool first = count_names(link.inode) == 0 && std::ranges::none_of(changes_, names_it);
    set_entry(first ? Kind::kFirstLink : Kind::kLink, link.entry, link.inode);
  }

  void apply(const trace::Unlink& unlink) {
    const InodeId removed = at(unlink.entry);
    set_entry(Kind::kUnlink, unlink.entry, std::nullopt);
    free_if_nameless(removed, changes_.size() - 1);
  }

  void free_if_nameless(InodeId file, std::size_t freeing) {
    if (count_names(file) > 0) return;
    for (const auto& [block, event] : written_) {
      if (block.first == file) freed_.push_back({freeing, file, block.second});
    }
  }

  void apply(const trace::Sync& sync) {
    if (sync.error != 0 || trace::is_mere_request(sync.kind)) return;
    syncs_.push_back(sync);
    std::erase_if(unsynced_from_, [&](const auto& file) { return syncs_all(sync, file.first); });
    if (!unsynced_from_.contains(sync.inode)) return;
    const std::uint64_t reached = std::min(sync.range.end, bytes(sync.inode).size());
    unsynced_from_[sync.inode] = std::max(unsynced_from_[sync.inode], reached);
  }

  bool syncs_all(const trace::Sync& sync, InodeId inode) const {
    return sync.kind == trace::SyncKind::kSyncfs && share_filesystem(trace_, sync.inode, inode);
  }

  bool synced_since(InodeId inode, std::size_t event) const {
    return std::ranges::any_of(syncs_, [&](const trace::Sync& sync) {
      return index_of(sync.began) > event && (sync.inode == inode || syncs_all(sync, inode));
    });
  }

  bool is_named(Entry entry) {
    return now_.nodes[entry.directory].entries.contains(trace_.names[entry.name]);
  }

  std::size_t count_names(InodeId file) const {
    std::size_t names = 0;
    for (const auto& [inode, node] : now_.nodes) {
      for (const auto& [name, child] : node.entries) names += child == file ? 1 : 0;
    }
    return names;
  }

  bool takes_two_steps(Entry from, Entry to) {
    if (!has_hazard(model_, Hazard::kTwoStepReplace) || !makers_.contains(to)) return false;
    const std::size_t made = changes_[makers_[to]].event;
    return !synced_since(at(from), made) && !synced_since(from.directory, made);
  }

  void exchange(Entry from, Entry to) {
    std::vector<Entry> again;
    if (takes_two_steps(from, to)) again.push_back(to);
    if (takes_two_steps(to, from)) again.push_back(from);
    const InodeId moved = at(from);
    const InodeId other = at(to);
    const bool moves_directory =
        from.directory != to.directory && (is_directory(moved) || is_directory(other));
    const Kind kind = moves_directory ? Kind::kMoveDirectory : Kind::kExchange;
    set_entry(kind, to, moved);
    set_entry(kind, from, other);
    for (const Entry entry : again) {
      set_entry(Kind::kUnlink, entry, std::nullopt);
      const InodeId named = entry == to ? moved : other;
      set_entry(Kind::kLink, entry, named);
      if (is_directory(named)) changes_.back().maker = changes_.size() - 2;
    }
  }

  // On disk alone, the name returns to the file that last lost it.
  void give_back(Kind kind, Entry entry) {
    const InodeId present = at(entry);
    const InodeId former = vacated_[entry].second;
    if (is_directory(former)) return;
    set_entry(kind, entry, former);
    now_.nodes[entry.directory].entries[trace_.names[entry.name]] = present;
  }

  void apply(const trace::Rename& rename) {
    const auto [from, to, exchanges] = rename;
    if (exchanges) return exchange(from, to);
    const InodeId moved = at(from);
    const bool file = !is_directory(moved);
    const auto replaced = is_named(to) ? std::optional(at(to)) : std::nullopt;
    const bool passing = file && has_hazard(model_, Hazard::kPassingName);
    const bool passes =
        passing && vacated_.contains(from) && !synced_since(from.directory, vacated_[from].first);
    std::pair kinds{Kind::kRename, Kind::kRename};
    if (from.directory != to.directory || passes) {
      kinds = file ? std::pair{Kind::kMoveIn, Kind::kMoveOut}
                   : std::pair{Kind::kMoveDirectory, Kind::kMoveDirectory};
    }
    if (file && replaced && has_hazard(model_, Hazard::kTwoStepReplace) &&
        (count_names(*replaced) > 1 || takes_two_steps(from, to))) {
      if (passing && vacated_.contains(to) && !synced_since(to.directory, vacated_[to].first)) {
        give_back(Kind::kUnlink, to);
      }
      set_entry(Kind::kUnlink, to, std::nullopt);
    }
    const std::size_t arrival = changes_.size();
    set_entry(kinds.first, to, moved);
    if (passing) changes_.back().maker.reset();
    if (passes) give_back(kinds.second, from);
    set_entry(kinds.second, from, std::nullopt);
    if (replaced) free_if_nameless(*replaced, arrival);
  }

  static void apply(const auto& /*no change*/) {}

  const trace::Trace& trace_;
  const model::Model& model_;
  std::uint64_t sector_;
  State now_ = starting_state(trace_);
  // The blocks that hold data, each with the event that allocated it.
  std::map<std::pair<InodeId, std::uint64_t>, std::size_t> written_;
  std::vector<Reuse> freed_;  // without the event and the bytes
  std::vector<Reuse> reuses_;
  std::map<Entry, std::size_t> makers_;
  std::map<Entry, std::pair<std::size_t, InodeId>> vacated_;  // when, and by which inode
  std::map<InodeId, std::uint64_t> unsynced_from_;            // of a file that writes have grown
  std::vector<trace::Sync> syncs_;
  std::size_t event_ = 0;
  std::vector<Change> changes_;
};

}  // namespace

bool has_hazard(const model::Model& model, model::Hazard hazard) {
  return std::ranges::any_of(model.rules, [&](const model::Rule& rule) {
    const auto* found = std::get_if<model::Hazard>(&rule.body);
    return found != nullptr && *found == hazard;
  });
}

Changes changes_of(const trace::Trace& trace, const model::Model& model, std::uint32_t sector) {
  return Lister(trace, model, sector).run();
}

}  // namespace walcrash::oracle
