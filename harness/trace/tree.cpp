#include "walcrash/trace/tree.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/overloaded.h"
#include "walcrash/trace/stretches.h"

namespace walcrash::trace {

Tree::Tree(const Trace& trace) : trace_(&trace) {
  for (std::size_t i = 0; i < trace.inodes.size(); ++i) {
    const auto directory = id_at<InodeId>(i);
    for (const auto& [name, inode] : trace.inodes[directory].entries) {
      link({directory, name}, inode);
    }
  }
}

void Tree::apply(const Action& action) {
  std::visit(Overloaded{
                 [&](const Create& create) { link(create.entry, create.inode); },
                 [&](const Link& added) { link(added.entry, added.inode); },
                 [&](const Unlink& removed) { unlink(removed.entry); },
                 [&](const Rename& renamed) { rename(renamed); },
                 [&](const Write& write) {
                   Node& file = edit(write.inode, FileType::kFile);
                   const Range range{write.offset, write.offset + write.data.size};
                   if (range.empty()) fail("a write to {} has no bytes", path(write.inode));
                   punch(file.extents, range);
                   file.extents.emplace(write.offset, write.data);
                   file.size = std::max(file.size, range.end);
                 },
                 [&](const Truncate& truncate) {
                   Node& file = edit(truncate.inode, FileType::kFile);
                   punch(file.extents, {.begin = truncate.size});
                   file.size = truncate.size;
                 },
                 [&](const Allocate& allocate) {
                   Node& file = edit(allocate.inode, FileType::kFile);
                   if (allocate.zeroes) punch(file.extents, allocate.range);
                   if (allocate.grows) file.size = std::max(file.size, allocate.range.end);
                 },
                 [&](const SetPermissions& set) { edit(set.inode).permissions = set.permissions; },
                 [&](const Sync& sync) { edit(sync.inode); },
                 [](const auto&) {},
             },
             action);
}

const Tree::Node& Tree::node(InodeId inode) const {
  return edit(inode);
}

std::optional<InodeId> Tree::lookup(Entry entry) const {
  const auto& entries = node(entry.directory).entries;
  const auto found = entries.find(entry.name);
  if (found == entries.end()) return std::nullopt;
  return found->second;
}

void Tree::read(InodeId file, std::uint64_t offset, std::span<char> out) const {
  std::ranges::fill(out, '\0');
  const auto& extents = node(file).extents;
  const Range wanted{offset, offset + out.size()};
  auto extent = extents.upper_bound(offset);
  if (extent != extents.begin()) --extent;
  for (; extent != extents.end() && extent->first < wanted.end; ++extent) {
    const auto& [begin, blob] = *extent;
    const Range shared = wanted.within({begin, begin + blob.size});
    if (shared.empty()) continue;
    trace_->payloads->read(blob.part(shared.begin - begin, shared.size()),
                           out.subspan(shared.begin - offset, shared.size()));
  }
}

std::string Tree::path(InodeId inode) const {
  if (trace_->roots.contains(inode)) return trace_->recording.name_of(inode);
  const Node& found = node(inode);
  if (!found.names.empty()) return path(found.names.back());
  return found.last_name ? path(*found.last_name) : "(unnamed)";
}

std::string Tree::path(Entry entry) const {
  std::string out = trace_->names[entry.name];
  // The count ends the walk even where removed directories' last names form a loop.
  for (std::size_t steps = 0; !trace_->roots.contains(entry.directory) && steps < nodes_.size();
       ++steps) {
    const std::optional<Entry>& parent = node(entry.directory).last_name;
    if (!parent) break;
    entry = *parent;
    out.insert(0, trace_->names[entry.name] + "/");
  }
  const InodeId root = trace_->roots.holding(entry.directory);
  if (root != Roots::kFirst) out.insert(0, trace_->recording.name_of(root) + "/");
  return out;
}

Tree::Node& Tree::edit(InodeId inode) const {
  if (!trace_->inodes.has(inode)) fail("there is no inode {}", index_of(inode));
  const auto [found, added] = nodes_.try_emplace(inode);
  if (added) {
    const Inode& start = trace_->inodes[inode];
    found->second.permissions = start.permissions;
    found->second.size = start.size;
    for (const Extent& extent : start.extents) {
      found->second.extents.emplace(extent.offset, extent.data);
    }
  }
  return found->second;
}

Tree::Node& Tree::edit(InodeId inode, FileType type) {
  Node& found = edit(inode);
  if (trace_->inodes[inode].type != type) {
    fail("{} is not a {}", path(inode), type == FileType::kFile ? "file" : "directory");
  }
  return found;
}

void Tree::link(Entry entry, InodeId inode) {
  Node& linked = edit(inode);
  if (trace_->inodes[inode].type == FileType::kDirectory &&
      (trace_->roots.contains(inode) || !linked.names.empty())) {
    fail("the directory {} cannot have a second name", path(inode));
  }
  if (trace_->roots.holding(inode) != trace_->roots.holding(entry.directory)) {
    fail("{} cannot name a file of another filesystem", path(entry));
  }
  if (!edit(entry.directory, FileType::kDirectory).entries.emplace(entry.name, inode).second) {
    fail("{} exists already", path(entry));
  }
  linked.names.push_back(entry);
  linked.last_name = entry;
}

InodeId Tree::unlink(Entry entry) {
  const std::optional<InodeId> inode = lookup(entry);
  if (!inode) fail("{} does not exist", path(entry));
  edit(entry.directory).entries.erase(entry.name);
  std::erase(edit(*inode).names, entry);
  return *inode;
}

void Tree::rename(const Rename& rename) {
  const InodeId moved = unlink(rename.from);
  if (rename.exchange) {
    link(rename.from, unlink(rename.to));
  } else if (lookup(rename.to)) {
    unlink(rename.to);
  }
  link(rename.to, moved);
}

}  // namespace walcrash::trace
