#include "walcrash/sim/effects/catalog.h"

#include <algorithm>

#include <boost/icl/interval_set.hpp>

#include "walcrash/sim/effects/contents.h"
#include "walcrash/trace/describe.h"

namespace walcrash::sim {
namespace {

template <typename T>
void sort_unique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

// Visits each action just before it is applied to the tree.
struct Surveyor {
  Catalog& catalog;
  const trace::Tree& tree;
  trace::EventId event{};

  void bytes(InodeId file, Range range) const {
    if (!range.empty()) catalog.inodes[file].blocks.push_back(blocks_of(range));
  }

  // Dropped data may be zeroed, or overwritten by whoever gets its blocks.
  void dropped(InodeId file, Range range) const {
    const auto& extents = tree.node(file).extents;
    const Range whole{blocks_of(range).begin * kBlockSize, blocks_of(range).end * kBlockSize};
    auto extent = extents.upper_bound(whole.begin);
    if (extent != extents.begin()) --extent;
    for (; extent != extents.end() && extent->first < whole.end; ++extent) {
      bytes(file, whole.within({extent->first, extent->first + extent->second.size}));
    }
  }

  void set(trace::Entry entry, std::optional<InodeId> inode) const {
    catalog.inodes[entry.directory].entries.push_back(entry.name);
    if (inode) catalog.inodes[*inode].names.push_back(entry);
  }

  void remove(trace::Entry entry) const {
    if (const auto old = tree.lookup(entry)) dropped(*old, {});
  }

  void operator()(const trace::Create& create) const { set(create.entry, create.inode); }
  void operator()(const trace::Link& link) const { set(link.entry, link.inode); }

  void operator()(const trace::Unlink& unlink) const {
    remove(unlink.entry);
    set(unlink.entry, std::nullopt);
  }

  void operator()(const trace::Rename& rename) const {
    if (!rename.exchange) remove(rename.to);
    set(rename.to, tree.lookup(rename.from));
    set(rename.from, rename.exchange ? tree.lookup(rename.to) : std::nullopt);
  }

  void operator()(const trace::Write& write) const {
    const Range range{write.offset, write.offset + write.data.size};
    bytes(write.inode, range);
    catalog.inodes[write.inode].size |= range.end > tree.node(write.inode).size;
  }

  void operator()(const trace::Truncate& truncate) const {
    dropped(truncate.inode, {.begin = truncate.size});
    catalog.inodes[truncate.inode].size = true;
  }

  void operator()(const trace::Allocate& allocate) const {
    const Range range = allocate.range;
    if (allocate.zeroes) {
      dropped(allocate.inode, range);
    } else {
      bytes(allocate.inode, range.within({.end = range.begin + kMaxStaleBytes}));
    }
    catalog.inodes[allocate.inode].size |= allocate.grows;
  }

  void operator()(const trace::SetPermissions& change) const {
    catalog.inodes[change.inode].permissions = true;
  }

  void operator()(const trace::Mark& mark) const {
    catalog.marks.push_back(catalog.trace->payloads->text(mark.text));
    catalog.promises.push_back(event);
  }

  void operator()(const trace::Exit& /*exit*/) const { catalog.promises.push_back(event); }
  void operator()(const trace::Sync& /*sync*/) const {}

  void operator()(const trace::Injected& /*fault*/) const {
    if (is_disturbance(*catalog.trace, catalog.trace->events[event]))
      catalog.faults.push_back(event);
  }
};

}  // namespace

void merge_ranges(std::vector<Range>& ranges) {
  using Interval = boost::icl::right_open_interval<std::uint64_t>;
  boost::icl::interval_set<std::uint64_t, std::less, Interval> set;
  for (const Range range : ranges) set.add(Interval(range.begin, range.end));
  ranges.clear();
  for (const Interval& part : set) ranges.push_back({part.lower(), part.upper()});
}

Catalog::Catalog(TracePtr recorded) : trace(std::move(recorded)), inodes(trace->inodes.size()) {
  for (std::size_t i = 0; i < inodes.size(); ++i) {
    const auto directory = id_at<InodeId>(i);
    for (const auto& [name, inode] : trace->inodes[directory].entries) {
      inodes[inode].names.push_back({directory, name});
    }
  }
  trace::Tree tree(*trace);
  for (std::size_t i = 0; i < trace->events.size(); ++i) {
    const auto event = id_at<trace::EventId>(i);
    std::visit(Surveyor{*this, tree, event}, trace->events[event].action);
    tree.apply(trace->events[event].action);
  }
  for (Changes& changes : inodes) {
    merge_ranges(changes.blocks);
    sort_unique(changes.entries);
    sort_unique(changes.names);
  }
}

}  // namespace walcrash::sim
