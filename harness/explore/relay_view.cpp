#include "walcrash/explore/relay_view.h"

namespace walcrash::explore {

using sim::InodeId;

Origins find_origins(const trace::Trace& recovery, sim::View& first) {
  Origins origins(recovery.inodes.size());
  std::vector<std::pair<InodeId, InodeId>> directories;
  for (const InodeId root : recovery.roots) {
    origins[root] = root;
    directories.emplace_back(root, root);
  }
  while (!directories.empty()) {
    const auto [directory, origin] = directories.back();
    directories.pop_back();
    for (const auto& [name, inode] : recovery.inodes[directory].entries) {
      const auto found = first.unnoted().lookup(origin, recovery.names[name]);
      origins[inode] = found;
      if (found) directories.emplace_back(inode, *found);
    }
  }
  return origins;
}

std::optional<InodeId> RelayView::lookup(InodeId directory, std::string_view name) {
  if (const auto was = origin(directory)) first_->lookup(*was, name);
  return second_->lookup(directory, name);
}

std::vector<sim::Child> RelayView::list(InodeId directory) {
  if (const auto was = origin(directory)) first_->list(*was);
  return second_->list(directory);
}

std::uint64_t RelayView::available(InodeId file, sim::Range range) {
  if (const auto was = origin(file)) first_->available(*was, range);
  return second_->available(file, range);
}

std::size_t RelayView::read(InodeId file, std::uint64_t offset, std::span<char> out) {
  if (const auto was = origin(file)) first_->touch(*was, {offset, offset + out.size()});
  return second_->read(file, offset, out);
}

void RelayView::touch(InodeId file, sim::Range range) {
  if (const auto was = origin(file)) first_->touch(*was, range);
  second_->touch(file, range);
}

trace::Permissions RelayView::permissions(InodeId inode) {
  if (const auto was = origin(inode)) first_->permissions(*was);
  return second_->permissions(inode);
}

std::uint32_t RelayView::link_count(InodeId inode) {
  if (const auto was = origin(inode)) first_->link_count(*was);
  return second_->link_count(inode);
}

void RelayView::touch_everything() {
  first_->touch_everything();
  second_->touch_everything();
}

}  // namespace walcrash::explore
