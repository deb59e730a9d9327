#include "walcrash/sim/state/member_view.h"

#include <algorithm>

namespace walcrash::sim {

using trace::FileType;

MemberView::MemberView(const StateClass& state_class, const Prober& prober, ReadLog* log,
                       View* unnoted)
    : state_class_(&state_class),
      prober_(&prober),
      effects_(&state_class.effects()),
      log_(log),
      unnoted_(unnoted) {}

std::optional<InodeId> MemberView::lookup(InodeId directory, std::string_view name) {
  const auto id = trace().names.find(name);
  if (!id) return std::nullopt;
  note_entry(Probe::Kind::kEntry, {directory, *id});
  const std::optional<InodeId> found = prober_->entry(directory, *id);
  if (log_ != nullptr && found && trace().inodes[*found].type != FileType::kDirectory) {
    log_->note_file();
  }
  return found;
}

std::vector<Child> MemberView::list(InodeId directory) {
  const auto& changing = changes(directory).entries;
  std::vector<Child> children;
  children.reserve(std::max(trace().inodes[directory].entries.size(), changing.size()));
  for (const auto& [name, inode] : trace().inodes[directory].entries) {
    if (!std::ranges::binary_search(changing, name))
      children.push_back({trace().names[name], inode});
  }
  for (const trace::NameId name : changing) {
    note({Probe::Kind::kEntry, directory, index_of(name)});
    if (const auto inode = prober_->entry(directory, name)) {
      children.push_back({trace().names[name], *inode});
    }
  }
  std::ranges::sort(children, {}, &Child::name);
  if (log_ != nullptr && !children.empty()) log_->note_file();
  return children;
}

std::uint64_t MemberView::size(InodeId file) {
  return available(file, {});
}

std::uint64_t MemberView::available(InodeId file, Range range) {
  if (range.empty()) return 0;
  if (changes(file).size) note({Probe::Kind::kSize, file, range.begin, range.end});
  return range.within({.end = prober_->size(file)}).size();
}

std::size_t MemberView::read(InodeId file, std::uint64_t offset, std::span<char> out) {
  const std::uint64_t count = available(file, {offset, offset + out.size()});
  note_blocks(Probe::Kind::kBytes, file, {offset, offset + count});
  prober_->read(file, offset, out.first(count));
  return count;
}

void MemberView::touch(InodeId file, Range range) {
  note_blocks(Probe::Kind::kBytes, file, {range.begin, range.begin + available(file, range)});
}

trace::Permissions MemberView::permissions(InodeId inode) {
  if (changes(inode).permissions) note({Probe::Kind::kPermissions, inode});
  return prober_->permissions(inode);
}

std::uint32_t MemberView::link_count(InodeId inode) {
  if (trace().inodes[inode].type == FileType::kDirectory) return 1;
  std::vector<InodeId> below;
  return count_names(inode, below);
}

std::span<const std::string> MemberView::marks() {
  note({Probe::Kind::kMarks});
  return std::span(effects_->catalog->marks).first(state_class_->point().marks);
}

bool MemberView::exited() {
  note({Probe::Kind::kExited});
  return state_class_->point().exited();
}

void MemberView::touch_everything() {
  marks();
  exited();
  std::vector<bool> seen(trace().inodes.size());
  std::vector<InodeId> stack(trace().roots.begin(), trace().roots.end());
  while (!stack.empty()) {
    const InodeId inode = stack.back();
    stack.pop_back();
    if (seen[index_of(inode)]) continue;
    seen[index_of(inode)] = true;
    permissions(inode);
    touch(inode, {});
    for (const Child& child : list(inode)) stack.push_back(child.inode);
  }
}

std::vector<Range> MemberView::data_ranges(InodeId file) {
  const Range whole{.end = prober_->size(file)};
  const auto& blocks = effects_->inodes[file].blocks;
  std::vector<Range> ranges;
  for (const auto& [offset, data] : trace().inodes[file].extents) {
    Range left = whole.within({offset, offset + data.size});
    for (auto at = blocks.lower_bound(offset / kBlockSize); at != blocks.end() && !left.empty();
         ++at) {
      ranges.push_back(left.within({.end = block_range(at->first).begin}));
      left.begin = block_range(at->first).end;
    }
    ranges.push_back(left);
  }
  for (const auto& [number, cells] : blocks) {
    if (prober_->mapped(cells)) ranges.push_back(whole.within(block_range(number)));
  }
  merge_ranges(ranges);
  return ranges;
}

void MemberView::note(const Probe& probe) {
  if (log_ != nullptr) log_->note(probe);
}

void MemberView::note_entry(Probe::Kind kind, trace::Entry entry, InodeId inode) {
  if (std::ranges::binary_search(changes(entry.directory).entries, entry.name)) {
    note({kind, entry.directory, index_of(entry.name), index_of(inode)});
  }
}

void MemberView::note_blocks(Probe::Kind kind, InodeId file, Range range) {
  if (log_ == nullptr) return;
  const Range wanted = blocks_of(range);
  const auto& changing = changes(file).blocks;
  auto at = std::ranges::partition_point(changing, [&](Range r) { return r.end <= wanted.begin; });
  for (; at != changing.end() && at->begin < wanted.end; ++at) {
    const Range numbers = at->within(wanted);
    for (std::uint64_t number = numbers.begin; number < numbers.end; ++number) {
      const Range block = block_range(number);
      const Range part = kind == Probe::Kind::kBytes ? range.within(block) : block;
      log_->note({kind, file, part.begin, part.end});
    }
  }
}

// `below` holds the directories on the way here, which ends the walk in a loop of directories.
std::uint32_t MemberView::count_names(InodeId inode, std::vector<InodeId>& below) {
  if (trace().roots.contains(inode)) return 1;
  if (std::ranges::count(below, inode) > 0) return 0;
  below.push_back(inode);
  std::uint32_t count = 0;
  for (const trace::Entry entry : changes(inode).names) {
    note_entry(Probe::Kind::kIsName, entry, inode);
    if (prober_->entry(entry.directory, entry.name) != inode) continue;
    if (count_names(entry.directory, below) > 0) ++count;
  }
  below.pop_back();
  return count;
}

}  // namespace walcrash::sim
