#include "walcrash/sim/effects/file_effects.h"

#include <algorithm>

#include <fmt/format.h>

namespace walcrash::sim {
namespace {

using model::Hazard;
using model::Kind;

// A write past a longer hole gets this many size steps at each end, and a coarse one between.
constexpr std::uint64_t kMaxHoleSteps = 16384;
constexpr std::uint64_t kStepsAtEachEnd = 64;

// By event: whether it is a write that a syncfs follows, with no write to a later block of its file
// in between. Only then must the size that the syncfs forces wait for this write's last block.
std::vector<bool> writes_that_end_files(const Effects& effects) {
  const trace::Trace& trace = effects.trace();
  std::vector<bool> ends(trace.events.size());
  // By root with a syncfs ahead: how many blocks each file is written to until then.
  std::unordered_map<InodeId, std::unordered_map<InodeId, std::uint64_t>> reached;
  for (std::size_t i = trace.events.size(); i-- > 0;) {
    const auto id = id_at<EventId>(i);
    const trace::Event& event = trace.events[id];
    if (const auto* sync = std::get_if<trace::Sync>(&event.action);
        sync != nullptr && sync->kind == trace::SyncKind::kSyncfs) {
      auto& files = reached[trace.roots.holding(sync->inode)];
      const bool covers_all = sync->error == 0 && sync->began == id &&
                              !std::ranges::binary_search(effects.variant.dropped, id);
      if (covers_all) files.clear();
    } else if (const auto* write = std::get_if<trace::Write>(&event.action)) {
      const auto files = reached.find(trace.roots.holding(write->inode));
      if (files == reached.end()) continue;
      const std::uint64_t blocks = blocks_of({write->offset, write->offset + write->data.size}).end;
      std::uint64_t& later = files->second[write->inode];
      ends[i] = blocks >= later && event.request == trace::RequestId{};
      later = std::max(later, blocks);
    }
  }
  return ends;
}

}  // namespace

FileEffects::FileEffects(const model::Model& model, Effects& effects, Issue issue)
    : effects_(&effects),
      issue_(std::move(issue)),
      stale_bytes_(hazard_rule(model, Hazard::kStaleBytes) != nullptr),
      lazy_allocation_(hazard_rule(model, Hazard::kLazyAllocation) != nullptr),
      lagging_size_(hazard_rule(model, Hazard::kLaggingSize) != nullptr),
      ends_file_(writes_that_end_files(effects)) {
  if (hazard_rule(model, Hazard::kBlockReuse) != nullptr) reuse_.emplace(effects);
}

void FileEffects::write(const trace::Write& write, EventId event) {
  const Range range{write.offset, write.offset + write.data.size};
  const Range numbers = blocks_of(range);
  grow_through_hole(write.inode, numbers.begin * kBlockSize);
  for (std::uint64_t number = numbers.begin; number < numbers.end; ++number) {
    const Range part = range.within(block_range(number));
    const CellId cells = cells_of(write.inode, number);
    Block& block = blocks_.at(cells);
    const bool fresh = block.content == kHole;
    block.content =
        effects_->contents.write(block.content, write.inode, part.begin,
                                 write.data.part(part.begin - range.begin, part.size()));
    if (fresh) {
      block.allocated = event;
      set_allocation(cells, true);
    }
    if (fresh && stale_bytes_) {
      expose_stale(cells, block.content);
    } else {
      const bool is_last = number + 1 == numbers.end && ends_file_[index_of(event)];
      const Kind again =
          is_last && part.end > size_of(write.inode) ? Kind::kAppend : Kind::kOverwrite;
      set_sectors(cells, part,
                  {.value = index_of(block.content), .kind = fresh ? Kind::kFill : again});
    }
    if (part.end > size_of(write.inode)) set_size(write.inode, part.end, Kind::kGrow);
    if (reuse_ && block.allocated) {
      reuse_->written(write.inode, number, block.content, *block.allocated);
    }
  }
}

void FileEffects::truncate(const trace::Truncate& truncate) {
  if (truncate.size == size_of(truncate.inode)) return;
  const auto freed = drop(truncate.inode, {.begin = truncate.size}, Kind::kCut);
  const EffectId resize = set_size(truncate.inode, truncate.size, Kind::kResize);
  if (!reuse_) return;
  for (const auto& [block, zeroing] : freed) reuse_->freed(block, resize);
}

void FileEffects::allocate(const trace::Allocate& allocate) {
  const Range range = allocate.range;
  catch_up_size(allocate.inode, range.end);
  if (allocate.zeroes) {
    for (const auto& [block, zeroing] : drop(allocate.inode, range, Kind::kPunch)) {
      if (reuse_) reuse_->freed(block, zeroing);
    }
  } else if (stale_bytes_) {
    const Range numbers = blocks_of(range.within({.end = range.begin + kMaxStaleBytes}));
    for (std::uint64_t number = numbers.begin; number < numbers.end; ++number) {
      const CellId cells = cells_of(allocate.inode, number);
      if (blocks_.at(cells).content == kHole) expose_stale(cells, kHole);
    }
    if (range.size() > kMaxStaleBytes) {
      effects_->limits.push_back(fmt::format(
          "Stale bytes were tried only in the first {} bytes of an fallocate.", kMaxStaleBytes));
    }
  }
  if (allocate.grows && range.end > size_of(allocate.inode)) {
    set_size(allocate.inode, range.end, Kind::kResize);
  }
}

void FileEffects::synced(const trace::Sync& sync) {
  if (sync.kind == trace::SyncKind::kSyncfs) {
    std::erase_if(settled_sizes_, [&](const auto& file) {
      return effects_->trace().roots.is_synced_by(file.first, sync);
    });
  }
  const auto settled = settled_sizes_.find(sync.inode);
  if (settled == settled_sizes_.end() || trace::is_mere_request(sync.kind)) return;
  settled->second = std::max(settled->second, std::min(sync.range.end, size_of(sync.inode)));
}

void FileEffects::release(InodeId file, EffectId freeing) {
  if (!reuse_) return;
  for (const CellId block : blocks_with_data(file, {})) reuse_->freed(block, freeing);
}

CellId FileEffects::cells_of(InodeId file, std::uint64_t block) {
  auto& cells = effects_->cells;
  const auto [found, added] = effects_->inodes[file].blocks.try_emplace(block, cells.next_id());
  if (!added) return found->second;

  const bool mapped = !extents_in(effects_->trace().inodes[file], block_range(block)).empty();
  const ContentId content = mapped ? kStart : kHole;
  blocks_[found->second].content = content;
  cells.add({Cell::Kind::kAllocation, file, block, mapped || !lazy_allocation_ ? 1U : 0U});
  cells.add({Cell::Kind::kReuse, file, block, index_of(kHole)});
  const std::uint64_t sectors = kBlockSize / effects_->variant.sector;
  for (std::uint64_t i = 0; i < sectors; ++i) {
    cells.add({Cell::Kind::kSector, file, (block * sectors) + i, index_of(content)});
  }
  return found->second;
}

std::vector<CellId> FileEffects::blocks_with_data(InodeId file, Range range) {
  range = range.within({.end = size_of(file)});
  const Range numbers = blocks_of(range);
  const Range whole{numbers.begin * kBlockSize, numbers.end * kBlockSize};
  for (const auto& [offset, data] : extents_in(effects_->trace().inodes[file], whole)) {
    const Range held = blocks_of({offset, offset + data.size}).within(numbers);
    for (std::uint64_t number = held.begin; number < held.end; ++number) cells_of(file, number);
  }
  std::vector<CellId> found;
  const auto& blocks = effects_->inodes[file].blocks;
  for (auto at = blocks.lower_bound(numbers.begin); at != blocks.end() && at->first < numbers.end;
       ++at) {
    if (blocks_.at(at->second).content != kHole) found.push_back(at->second);
  }
  return found;
}

std::uint64_t FileEffects::size_of(InodeId file) const {
  const CellId cell = effects_->inodes[file].size;
  if (cell == kNone<CellId>) return effects_->trace().inodes[file].size;
  return effects_->effects[effects_->cells[cell].last].value;
}

EffectId FileEffects::set_sectors(CellId block, Range range, Effect effect) {
  const Cell first = effects_->cells[block];
  const std::uint32_t sector = effects_->variant.sector;
  EffectId last{};
  for (std::uint64_t at = range.begin - (range.begin % sector); at < range.end; at += sector) {
    effect.cell = effects_->sector_cell(block, at);
    last = issue_(effect, {.file = first.inode, .block = first.index});
  }
  return last;
}

void FileEffects::expose_stale(CellId block, ContentId then) {
  const Range whole = block_range(effects_->cells[block].index);
  set_sectors(block, whole, {.value = index_of(kStale), .kind = Kind::kFill});
  set_sectors(block, whole,
              {.value = index_of(then), .kind = Kind::kFill, .role = Effect::Role::kAfterStale});
}

void FileEffects::set_allocation(CellId block, bool mapped) {
  if (!lazy_allocation_) return;
  const Cell cell = effects_->cells[block];
  issue_({.value = mapped ? 1U : 0U, .cell = block, .kind = Kind::kAllocation},
         {.file = cell.inode, .block = cell.index});
}

EffectId FileEffects::set_size(InodeId file, std::uint64_t size, Kind kind, bool coarse) {
  if (lagging_size_ && kind == Kind::kGrow) settled_sizes_.try_emplace(file, size_of(file));
  if (kind == Kind::kResize) settled_sizes_.erase(file);
  CellId& cell = effects_->inodes[file].size;
  if (cell == kNone<CellId>) {
    cell = effects_->cells.add({Cell::Kind::kSize, file, 0, effects_->trace().inodes[file].size});
  }
  Subject subject{.file = file};
  if (kind == Kind::kGrow) subject.block = (size - 1) / kBlockSize;
  return issue_({.value = size, .cell = cell, .kind = kind, .coarse = coarse}, subject);
}

// `end` is the boundary of a block.
void FileEffects::grow_through_hole(InodeId file, std::uint64_t end) {
  const Range steps{(size_of(file) / kBlockSize) + 1, (end / kBlockSize) + 1};
  for (std::uint64_t step = steps.begin; step < steps.end; ++step) {
    const bool leap = steps.size() > kMaxHoleSteps && step == steps.begin + kStepsAtEachEnd;
    if (leap) step = steps.end - kStepsAtEachEnd;
    set_size(file, step * kBlockSize, Kind::kGrow, leap);
  }
}

// A size on disk that is still short of `end` may become just that, which no write's step gives.
void FileEffects::catch_up_size(InodeId file, std::uint64_t end) {
  const auto settled = settled_sizes_.find(file);
  const std::uint64_t size = size_of(file);
  if (settled == settled_sizes_.end() || end <= settled->second || end >= size) return;
  if (end % kBlockSize == 0) return;
  set_size(file, end, Kind::kGrow);
  set_size(file, size, Kind::kGrow);
}

std::vector<std::pair<CellId, EffectId>> FileEffects::drop(InodeId file, Range range,
                                                           Kind of_whole) {
  const std::uint64_t size = size_of(file);
  std::vector<std::pair<CellId, EffectId>> freed;
  for (const CellId cells : blocks_with_data(file, range)) {
    const Range part = range.within(block_range(effects_->cells[cells].index));
    const bool whole = part.size() == kBlockSize;
    ContentId& content = blocks_.at(cells).content;
    content = whole ? kHole : effects_->contents.zero(content, file, part);
    const EffectId last =
        set_sectors(cells, part.within({.end = size}),
                    {.value = index_of(content), .kind = whole ? of_whole : Kind::kTrim});
    if (whole) freed.emplace_back(cells, last);
  }
  for (const auto& [cells, last] : freed) set_allocation(cells, false);
  return freed;
}

}  // namespace walcrash::sim
