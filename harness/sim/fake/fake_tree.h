// The names and inodes of the fake filesystem, laid over those of a crash state.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/sim/fake/fake_file.h"
#include "walcrash/sim/view.h"
#include "walcrash/trace/paths.h"

namespace walcrash::sim {

using trace::PathEnd;

// The crash state's inodes keep their ids, and new ones follow them.
class FakeTree {
 public:
  // Without a `base` it starts as an empty directory.
  explicit FakeTree(View* base);

  // It follows no symbolic link.
  PathEnd resolve(std::string_view path) { return trace::find_path(*this, path); }
  std::optional<InodeId> lookup(InodeId directory, std::string_view name);
  trace::FileType type(InodeId inode) const;
  bool is_directory(InodeId inode) const { return type(inode) == trace::FileType::kDirectory; }
  std::vector<std::string> list(InodeId directory);
  std::uint32_t link_count(InodeId file);
  FakeFile& file(InodeId inode);

  InodeId make(trace::FileType type);
  // Makes `place` name `inode`, or nothing.
  void set(const PathEnd& place, std::optional<InodeId> inode);

 private:
  using Entries = std::map<std::string, std::optional<InodeId>, std::less<>>;

  bool in_base(InodeId inode) const { return index_of(inode) < base_inodes_; }

  View* base_;
  std::size_t base_inodes_;
  std::vector<trace::FileType> made_;
  std::map<InodeId, Entries> changed_entries_;
  std::map<InodeId, int> added_links_;
  std::map<InodeId, FakeFile> files_;
};

// Without "." and empty components; "." for the directory under test.
std::string plain_path(std::string_view path);

}  // namespace walcrash::sim
