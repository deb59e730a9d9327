#include "walcrash/sim/fake/fake_tree.h"

#include <algorithm>

namespace walcrash::sim {

FakeTree::FakeTree(View* base)
    : base_(base), base_inodes_(base != nullptr ? base->trace().inodes.size() : 0) {
  if (base == nullptr) make(trace::FileType::kDirectory);
}

trace::FileType FakeTree::type(InodeId inode) const {
  return in_base(inode) ? base_->trace().inodes[inode].type : made_[index_of(inode) - base_inodes_];
}

std::vector<std::string> FakeTree::list(InodeId directory) {
  const Entries& changed = changed_entries_[directory];
  std::vector<std::string> names;
  if (in_base(directory)) {
    const std::vector<Child> children = base_->list(directory);
    names.reserve(children.size() + changed.size());
    for (const Child& child : children) {
      if (!changed.contains(child.name)) names.emplace_back(child.name);
    }
  }
  for (const auto& [name, inode] : changed) {
    if (inode) names.push_back(name);
  }
  if (!changed.empty()) std::ranges::sort(names);
  return names;
}

std::uint32_t FakeTree::link_count(InodeId file) {
  const auto added = added_links_.find(file);
  return (in_base(file) ? base_->link_count(file) : 0) +
         (added != added_links_.end() ? added->second : 0);
}

FakeFile& FakeTree::file(InodeId inode) {
  return files_.try_emplace(inode, in_base(inode) ? base_ : nullptr, inode).first->second;
}

InodeId FakeTree::make(trace::FileType type) {
  made_.push_back(type);
  return id_at<InodeId>(base_inodes_ + made_.size() - 1);
}

void FakeTree::set(const PathEnd& place, std::optional<InodeId> inode) {
  if (place.inode) --added_links_[*place.inode];
  if (inode) ++added_links_[*inode];
  changed_entries_[place.directory].insert_or_assign(std::string(place.name), inode);
}

std::optional<InodeId> FakeTree::lookup(InodeId directory, std::string_view name) {
  if (const auto changed = changed_entries_.find(directory); changed != changed_entries_.end()) {
    const auto entry = changed->second.find(name);
    if (entry != changed->second.end()) return entry->second;
  }
  return in_base(directory) ? base_->lookup(directory, name) : std::nullopt;
}

std::string plain_path(std::string_view path) {
  const std::string plain = trace::lexical_path("", path);
  return plain.empty() ? "." : plain;
}

}  // namespace walcrash::sim
