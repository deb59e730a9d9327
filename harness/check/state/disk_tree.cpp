#include "walcrash/check/state/disk_tree.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <functional>

#include <boost/filesystem/path.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/stop.h"
#include "walcrash/check/state/file_writer.h"

namespace walcrash::check {
namespace {

using trace::FileType;

constexpr std::size_t kMaxOpenDirectories = 16;

int require(int result, std::string_view verb, const std::string& name) {
  if (result < 0) {
    fail("cannot {} {} in a crash state: {}; TMPDIR chooses where states are written", verb, name,
         errno_text(errno));
  }
  return result;
}

struct stat status_of(int directory, const std::string& name) {
  struct stat status{};
  require(::fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW), "find", name);
  return status;
}

Fd open_at(int directory, const std::string& name, int flags) {
  return Fd(
      require(::openat(directory, name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC), "open", name));
}

int create(int directory, const char* name, const trace::Inode& inode, const Layout& layout) {
  switch (inode.type) {
    case FileType::kDirectory: return ::mkdirat(directory, name, S_IRWXU);
    case FileType::kSymlink: return ::symlinkat(layout.target_of(inode).c_str(), directory, name);
    case FileType::kFifo: return ::mknodat(directory, name, S_IFIFO | S_IRWXU, 0);
    case FileType::kSocket: return ::mknodat(directory, name, S_IFSOCK | S_IRWXU, 0);
    case FileType::kFile: break;
  }
  return ::mknodat(directory, name, S_IFREG | S_IRUSR | S_IWUSR, 0);
}

}  // namespace

DiskTree::DiskTree(Layout layout, std::string attic, InotifyGuard* guard)
    : layout_(std::move(layout)),
      attic_(std::move(attic)),
      guard_(guard),
      privileged_(::geteuid() == 0) {
  for (std::size_t i = 0; i < layout_.directories().size(); ++i) {
    add(id_at<InodeId>(i), FileType::kDirectory, AT_FDCWD, layout_.directories()[i]);
  }
  nodes_[kAttic].type = FileType::kDirectory;
}

const DiskTree::Node* DiskTree::find(InodeId inode) const {
  const auto found = nodes_.find(inode);
  return found == nodes_.end() ? nullptr : &found->second;
}

std::optional<InodeId> DiskTree::at(const Place& place) const {
  const Node* directory = find(place.directory);
  if (directory == nullptr) return std::nullopt;
  const auto found = directory->entries.find(place.name);
  return found == directory->entries.end() ? std::nullopt : std::optional(found->second);
}

std::optional<InodeId> DiskTree::identify(const struct stat& status) const {
  const auto found = by_identity_.find(tracer::FileId::of(status));
  return found == by_identity_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<InodeId> DiskTree::top(InodeId inode) const {
  while (!is_root(inode) && inode != kAttic) {
    const Node* node = find(inode);
    if (node == nullptr || node->names.empty()) return std::nullopt;
    inode = node->names.begin()->directory;
  }
  return inode;
}

std::string DiskTree::path(const Place& place) const {
  if (is_root(place.directory)) {
    const boost::filesystem::path top = layout_.directories()[index_of(place.directory)];
    return (top / place.name).lexically_relative(layout_.directories().front()).string();
  }
  return path(*nodes_.at(place.directory).names.begin()) + "/" + place.name;
}

void DiskTree::place(const Place& place, InodeId inode, const trace::Inode& description) {
  throw_if_interrupted();
  const Handle to = open(place.directory);
  const char* name = place.name.c_str();
  if (const Node* node = find(inode)) {
    const Place old = *node->names.begin();
    const Handle from = open(old.directory);
    if (old.directory == kAttic) {
      unlock(from->get(), old.name);
      require(::renameat(from->get(), old.name.c_str(), to->get(), name), "move", place.name);
      drop(old);
    } else {
      ensure(node->type != FileType::kDirectory, "a directory has one name in a crash state");
      require(::linkat(from->get(), old.name.c_str(), to->get(), name, 0), "link", place.name);
    }
  } else {
    require(create(to->get(), name, description, layout_), "create", place.name);
    add(inode, description.type, to->get(), place.name);
  }
  bind(place, inode);
  outdate(inode);
  outdate(place.directory);
}

bool DiskTree::adopt(const Place& place, InodeId inode, FileType type) {
  const Handle directory = open(place.directory);
  struct stat status{};
  if (::fstatat(directory->get(), place.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
    return false;
  const Node* known = find(inode);
  if (identify(status) != (known != nullptr ? std::optional(inode) : std::nullopt) ||
      S_ISDIR(status.st_mode) != (type == FileType::kDirectory)) {
    return false;
  }
  if (known == nullptr) {
    add(inode, type, directory->get(), place.name);
    nodes_.at(inode).size = static_cast<std::uint64_t>(status.st_size);
    outdated_.erase(inode);
  }
  bind(place, inode);
  return true;
}

void DiskTree::evict(const Place& place) {
  drop(place);
  evict(open(place.directory)->get(), place.name);
  outdate(place.directory);
}

void DiskTree::evict(int directory, const std::string& name) {
  throw_if_interrupted();
  struct stat status{};
  if (::fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
    if (errno != ENOENT && errno != ENAMETOOLONG) require(-1, "find", name);
    return;
  }
  const bool is_directory = S_ISDIR(status.st_mode);
  if (is_directory) unlock(directory, name);
  if (const auto inode = identify(status); inode && find(*inode)->names.empty()) {
    const Place parked{kAttic, std::to_string(index_of(*inode))};
    require(::renameat(directory, name.c_str(), open(kAttic)->get(), parked.name.c_str()), "move",
            name);
    bind(parked, *inode);
    outdate(*inode);
    if (is_directory) parked_directories_.insert(*inode);
    return;
  }
  if (is_directory) {
    if (identify(status)) fail("the directory {} has moved in the crash state unnoticed", name);
    if (::unlinkat(directory, name.c_str(), AT_REMOVEDIR) == 0) return;
    if (errno == EBUSY) require(-1, "remove the mount point", name);
    const Fd inside = open_at(directory, name, O_PATH | O_DIRECTORY);
    for (const std::string& child : list_directory(inside.get(), ".", name))
      evict(inside.get(), child);
  }
  require(::unlinkat(directory, name.c_str(), is_directory ? AT_REMOVEDIR : 0), "remove", name);
}

void DiskTree::remove_parked_directories() {
  while (!parked_directories_.empty()) {
    const InodeId inode = parked_directories_.extract(parked_directories_.begin()).value();
    const Node& node = nodes_.at(inode);
    const Place place = *node.names.begin();
    if (place.directory != kAttic) continue;
    while (!node.entries.empty()) evict({inode, node.entries.begin()->first});
    drop(place);
    forget(inode);
    evict(place);
  }
}

void DiskTree::outdate(InodeId inode, Range bytes) {
  const auto found = nodes_.find(inode);
  if (found == nodes_.end() || inode == kAttic) return;
  found->second.stale.add(interval_of(bytes));
  outdated_.insert(inode);
}

void DiskTree::settle(sim::View& state) {
  // Deepest first, since a directory's mode may bar the way to what is in it.
  std::set<std::pair<std::size_t, InodeId>, std::greater<>> queue;
  while (!outdated_.empty() || !queue.empty()) {
    for (const InodeId inode : std::exchange(outdated_, {})) {
      if (is_under_root(inode)) queue.emplace(depth(inode), inode);
    }
    if (!queue.empty()) settle(state, queue.extract(queue.begin()).value().second);
  }
  open_.clear();
}

void DiskTree::settle(sim::View& state, InodeId inode) {
  throw_if_interrupted();
  const auto [handle, name] = reach(inode);
  Node& node = nodes_.at(inode);
  if (node.type == FileType::kFile) {
    const std::uint64_t size = state.size(inode);
    // What is left of a block that was cut may be all zeros.
    if (size != node.size)
      node.stale.add(Interval{std::min(node.size, size - (size > 0 ? 1 : 0)), Range::kNoEnd});
    if (!node.stale.empty()) {
      unlock(handle->get(), name);
      write_contents(open_at(handle->get(), name, O_WRONLY).get(), state, inode, node.stale);
    }
    node.size = size;
    node.stale.clear();
  }
  const trace::Permissions permissions = state.permissions(inode);
  write_metadata(handle->get(), name,
                 {permissions, trace::attributes_of(state.trace().names, permissions.attributes),
                  state.trace().inodes[inode].modified});
}

void DiskTree::drop(const Place& place) {
  const auto inode = at(place);
  if (!inode) return;
  nodes_.at(place.directory).entries.erase(place.name);
  nodes_.at(*inode).names.erase(place);
}

void DiskTree::forget(InodeId inode) {
  const Node& node = nodes_.at(inode);
  ensure(node.names.empty() && node.entries.empty(), "a forgotten inode is linked to nothing");
  by_identity_.erase(node.identity);
  nodes_.erase(inode);
  open_.erase(inode);
}

void DiskTree::add(InodeId inode, FileType type, int directory, const std::string& name) {
  if (type == FileType::kDirectory && guard_ != nullptr) {
    guard_->watch(open_at(directory, name, O_PATH).get(), inode);
  }
  const struct stat status = status_of(directory, name);
  const Node& node = nodes_[inode] = {.identity = tracer::FileId::of(status), .type = type};
  ensure(by_identity_.emplace(node.identity, inode).second, "files on disk differ in identity");
  outdate(inode);
}

void DiskTree::bind(const Place& place, InodeId inode) {
  nodes_.at(place.directory).entries.emplace(place.name, inode);
  nodes_.at(inode).names.insert(place);
}

DiskTree::Handle DiskTree::open(InodeId directory) {
  if (const auto found = open_.find(directory); found != open_.end()) return found->second;
  const auto [parent, name] = reach(directory);
  if (!privileged_) {
    unlock(parent->get(), name);
    outdate(directory);
  }
  if (open_.size() >= kMaxOpenDirectories) open_.clear();
  return open_[directory] =
             std::make_shared<Fd>(open_at(parent->get(), name, O_PATH | O_DIRECTORY));
}

std::pair<DiskTree::Handle, std::string> DiskTree::reach(InodeId inode) {
  // An absolute path needs no directory.
  if (is_root(inode)) return {std::make_shared<Fd>(), layout_.directories()[index_of(inode)]};
  if (inode == kAttic) return {std::make_shared<Fd>(), attic_};
  const Place place = *nodes_.at(inode).names.begin();
  return {open(place.directory), place.name};
}

void DiskTree::unlock(int directory, const std::string& name) const {
  if (privileged_) return;
  const mode_t mode = status_of(directory, name).st_mode;
  const mode_t needed = S_ISDIR(mode) ? S_IRWXU : S_IWUSR;
  if (S_ISLNK(mode) || (mode & needed) == needed) return;
  require(::fchmodat(directory, name.c_str(), (mode & ALLPERMS) | needed, 0), "open up", name);
}

std::size_t DiskTree::depth(InodeId inode) const {
  std::size_t steps = 0;
  for (; !is_root(inode); ++steps) inode = nodes_.at(inode).names.begin()->directory;
  return steps;
}

}  // namespace walcrash::check
