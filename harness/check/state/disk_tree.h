// The real directories of a state, and in memory which inode of a trace is where in them.
#pragma once

#include <sys/stat.h>

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "walcrash/base/file.h"
#include "walcrash/check/reads/inotify_guard.h"
#include "walcrash/check/state/damage.h"
#include "walcrash/check/state/layout.h"
#include "walcrash/sim/view.h"
#include "walcrash/tracer/resolve.h"

namespace walcrash::check {

// A directory beside the tree, where an inode waits while it has no name in the state. So a file
// that is renamed, or that comes and goes, is written once.
constexpr InodeId kAttic{0xffffffffU};

// Each change is made on disk and in memory. Modes do not stand in the way: they are opened up as
// needed, until `settle`. After an Error the tree is of no more use.
class DiskTree {
 public:
  struct Node {
    tracer::FileId identity;
    trace::FileType type = trace::FileType::kFile;
    std::set<Place> names;
    std::map<std::string, InodeId, std::less<>> entries;
    std::uint64_t size = 0;  // as `settle` left it
    RangeSet stale;          // bytes that `settle` has yet to write
  };

  // The layout's directories and the attic must be empty. Nothing is evicted from a tree without an
  // attic. The guard, if there is one, gets every directory to watch.
  DiskTree(Layout layout, std::string attic, InotifyGuard* guard);

  const Layout& layout() const { return layout_; }
  bool is_root(InodeId inode) const { return index_of(inode) < layout_.directories().size(); }
  const Node* find(InodeId inode) const;
  std::optional<InodeId> at(const Place& place) const;
  std::optional<InodeId> identify(const struct stat& status) const;
  // Where the names lead up to: a root, kAttic, or nowhere.
  std::optional<InodeId> top(InodeId inode) const;
  bool is_under_root(InodeId inode) const { return top(inode).value_or(kAttic) != kAttic; }
  // From the first root, for a place under any.
  std::string path(const Place& place) const;

  // Gives `inode` a name that is free: by creating it, linking it, or fetching it from the attic.
  void place(const Place& place, InodeId inode, const trace::Inode& description);
  // For a root that was filled by other means: takes the file that is there for `inode`, as it is.
  // False if it cannot be that.
  bool adopt(const Place& place, InodeId inode, trace::FileType type);
  // Frees a name, whatever it holds on disk. Known inodes are kept, in the attic if need be.
  void evict(const Place& place);
  // Their entries would count as links. The files in them stay in the attic.
  void remove_parked_directories();
  // The inode's size, permissions and `bytes` are to be written again.
  void outdate(InodeId inode, Range bytes = {0, 0});
  // Writes what is outdated, for the inodes that are under a root.
  void settle(sim::View& state);

  // These change the memory alone, to admit that the disk may have changed.
  void drop(const Place& place);
  // It must have no entries or names left.
  void forget(InodeId inode);

 private:
  using Handle = std::shared_ptr<const Fd>;

  void add(InodeId inode, trace::FileType type, int directory, const std::string& name);
  void bind(const Place& place, InodeId inode);
  Handle open(InodeId directory);
  // The directory and the name under which an inode can be reached.
  std::pair<Handle, std::string> reach(InodeId inode);
  void unlock(int directory, const std::string& name) const;
  void evict(int directory, const std::string& name);
  std::size_t depth(InodeId inode) const;
  void settle(sim::View& state, InodeId inode);

  Layout layout_;
  std::string attic_;
  InotifyGuard* guard_;
  bool privileged_;
  std::map<InodeId, Node> nodes_;
  std::map<tracer::FileId, InodeId> by_identity_;
  std::set<InodeId> outdated_;
  std::set<InodeId> parked_directories_;  // some may have left the attic again
  std::map<InodeId, Handle> open_;        // directories that were used since the last `settle`
};

}  // namespace walcrash::check
