// The directory as the running program saw it, with no crash: a trace replayed event by event.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "walcrash/trace/trace.h"

namespace walcrash::trace {

// The trace must outlive it, and may grow meanwhile: new inodes are picked up when first used.
class Tree {
 public:
  struct Node {
    Permissions permissions;
    std::uint64_t size = 0;
    std::map<std::uint64_t, Blob> extents;  // by offset; disjoint; gaps are holes
    std::map<NameId, InodeId> entries;
    std::vector<Entry> names;        // where it is linked now
    std::optional<Entry> last_name;  // the newest name that it has or had
  };

  explicit Tree(const Trace& trace);

  // Throws Error for an action that cannot happen here, such as removing a name that is not there.
  void apply(const Action& action);

  const Node& node(InodeId inode) const;
  std::optional<InodeId> lookup(Entry entry) const;
  // Fills all of `out`: holes, and bytes past the end, are zeros.
  void read(InodeId file, std::uint64_t offset, std::span<char> out) const;

  // Relative to the first directory under test, which is ".", or else behind the name of another.
  // A file without a name has its last one, or else "(unnamed)".
  std::string path(InodeId inode) const;
  std::string path(Entry entry) const;

 private:
  Node& edit(InodeId inode) const;
  Node& edit(InodeId inode, FileType type);
  void link(Entry entry, InodeId inode);
  InodeId unlink(Entry entry);
  void rename(const Rename& rename);

  const Trace* trace_;
  mutable std::map<InodeId, Node> nodes_;
};

}  // namespace walcrash::trace
