#include "walcrash/check/state/state_directory.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "walcrash/base/error.h"
#include "walcrash/base/exact_copy.h"
#include "walcrash/record/disk.h"
#include "walcrash/trace/paths.h"

namespace walcrash::check {

using trace::FileType;

namespace {

const Layout* with_directories_made(const Layout* layout) {
  layout->make_directories();
  return layout;
}

}  // namespace

bool RealCopy::leaves_out(InodeId root, const std::string& below) const {
  if (trace::ignores(*recording, record::child_path(recording->name_of(root), below))) return true;
  const std::string real = recording->directories().at(index_of(root)) + "/" + below;
  struct stat status{};
  if (::lstat(real.c_str(), &status) != 0 || S_ISLNK(status.st_mode)) return false;
  return ::access(real.c_str(), S_ISDIR(status.st_mode) ? R_OK | X_OK : R_OK) != 0;
}

StateDirectory::StateDirectory(sim::View& state, const Layout& layout, const std::string& attic,
                               InotifyGuard* guard, const RealCopy* copy)
    : tree_(*with_directories_made(&layout), attic, guard) {
  sim::View& view = state.unnoted();
  for (const InodeId root : view.trace().roots) {
    if (copy != nullptr) {
      copy_exactly(copy->recording->directories().at(index_of(root)),
                   layout.directories().at(index_of(root)),
                   [&](const std::string& below) { return copy->leaves_out(root, below); });
      adopt(view, root, ".", *copy);
      continue;
    }
    for (const sim::Child& child : view.list(root)) {
      fill(view, {root, std::string(child.name)}, child.inode);
    }
  }
  tree_.settle(view);
  if (copy == nullptr) key_ = view.key();
}

bool StateDirectory::patch(sim::View& state, const Damage& damage) {
  sim::View& view = state.unnoted();
  const auto old_key = std::exchange(key_, nullptr);
  // The roots come first.
  const bool root_is_spoiled = !damage.spoiled.empty() && tree_.is_root(*damage.spoiled.begin());
  if (!old_key || damage.everything || root_is_spoiled) return false;
  const auto differences = view.differences(*old_key);
  if (!differences) return false;

  std::set<Place> emptied = undo(damage);
  for (const sim::Difference& difference : *differences) {
    using Kind = sim::Difference::Kind;
    if (difference.kind != Kind::kEntry) {
      tree_.outdate(difference.inode,
                    difference.kind == Kind::kBytes ? difference.range : Range{0, 0});
    } else if (tree_.find(difference.inode) != nullptr) {
      Place place{difference.inode, std::string(difference.name)};
      const auto there = tree_.at(place);
      if (there == view.lookup(place.directory, place.name)) continue;
      if (there) tree_.evict(place);
      emptied.insert(std::move(place));
    }
  }
  // A directory may come back from the attic with an emptied name of its own.
  while (std::erase_if(emptied, [&](const Place& place) {
           if (!tree_.is_under_root(place.directory)) return false;
           const auto inode = view.lookup(place.directory, place.name);
           if (inode && !tree_.at(place)) fill(view, place, *inode);
           return true;
         }) > 0) {
  }
  tree_.remove_parked_directories();
  tree_.settle(view);
  key_ = view.key();
  return true;
}

std::set<Place> StateDirectory::undo(const Damage& damage) {
  std::set<Place> emptied = damage.entries;
  for (const InodeId inode : damage.spoiled) {
    const DiskTree::Node* node = tree_.find(inode);
    ensure(node != nullptr, "a spoiled inode was on disk");
    emptied.insert(node->names.begin(), node->names.end());
    for (const auto& [name, child] : node->entries) emptied.insert({inode, name});
  }
  std::vector<InodeId> loose;
  for (const Place& place : emptied) {
    const auto inode = tree_.at(place);
    if (inode && !damage.spoiled.contains(*inode)) loose.push_back(*inode);
    tree_.drop(place);
  }
  // What is left of these now counts as the checker's own, and is removed with the rest of that.
  for (const InodeId inode : damage.spoiled) tree_.forget(inode);
  // A directory that the checker moved can be tidied only once it has turned up.
  std::set<Place> waiting = emptied;
  while (std::erase_if(waiting, [&](const Place& place) {
           if (tree_.find(place.directory) == nullptr) return true;
           if (!tree_.top(place.directory)) return false;
           tree_.evict(place);
           return true;
         }) > 0) {
  }
  for (const InodeId inode : loose) {
    if (!tree_.top(inode)) fail("a file has left the crash state unnoticed");
  }
  for (const auto& [inode, bytes] : damage.inodes) {
    tree_.outdate(inode);
    for (const Interval part : bytes) tree_.outdate(inode, range_of(part));
  }
  return emptied;
}

void StateDirectory::adopt(sim::View& state, InodeId directory, const std::string& path,
                           const RealCopy& copy) {
  for (const sim::Child& child : state.list(directory)) {
    const Place place{directory, std::string(child.name)};
    const std::string below = record::child_path(path, child.name);
    const trace::Inode& inode = state.trace().inodes[child.inode];
    // The real link would lead to the live files.
    if (copy.leaves_out(state.trace().roots.holding(directory), below) ||
        tree_.layout().target_of(inode) != inode.target) {
      tree_.evict(place);
      fill(state, place, child.inode);
    } else if (tree_.adopt(place, child.inode, inode.type) && inode.type == FileType::kDirectory) {
      adopt(state, child.inode, below, copy);
    }
  }
}

void StateDirectory::fill(sim::View& state, const Place& place, InodeId inode) {
  const bool known = tree_.find(inode) != nullptr;
  const trace::Inode& description = state.trace().inodes[inode];
  tree_.place(place, inode, description);
  if (known || description.type != FileType::kDirectory) return;
  for (const sim::Child& child : state.list(inode)) {
    fill(state, {inode, std::string(child.name)}, child.inode);
  }
}

}  // namespace walcrash::check
