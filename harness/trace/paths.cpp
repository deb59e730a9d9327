#include "walcrash/trace/paths.h"

#include <boost/filesystem/path.hpp>

#include "walcrash/base/paths.h"
#include "walcrash/base/text.h"

namespace walcrash::trace {

namespace fs = boost::filesystem;

std::string lexical_path(const std::string& base, std::string_view path) {
  fs::path out(path.starts_with('/') ? "/" : base);
  walk_path(path, [&](std::string_view name, bool /*is_last*/) {
    if (name == ".." && out.has_relative_path()) out = out.parent_path();
    if (name != ".." && name != ".") out /= std::string(name);
    return std::nullopt;
  });
  return out.string();
}

std::optional<InodeId> root_holding(const Recording& recording, std::string_view path) {
  if (!recording.directory.empty() && path_starts_with(path, recording.directory)) {
    return Roots::kFirst;
  }
  for (std::size_t i = 0; i < recording.others.size(); ++i) {
    if (path_starts_with(path, recording.others[i].path)) return id_at<InodeId>(i + 1);
  }
  return std::nullopt;
}

std::string real_path(const Builder& builder, InodeId inode) {
  const Recording& recording = builder.trace().recording;
  const InodeId root = builder.trace().roots.holding(inode);
  const std::string shown = builder.tree().path(inode);
  if (root == Roots::kFirst) return lexical_path(recording.directory, shown);
  const OtherDirectory& other = recording.others.at(index_of(root) - 1);
  return other.path + shown.substr(std::min(other.name.size(), shown.size()));
}

bool ignores(const Recording& recording, const std::string& path) {
  return std::ranges::any_of(recording.ignored,
                             [&](const std::string& glob) { return glob_matches(glob, path); });
}

void note_outward_links(
    Builder& builder,
    const std::function<std::string(const std::string&, const std::string&)>& locate,
    const std::function<bool(const std::string&)>& changed) {
  Recording& recording = builder.trace().recording;
  for (InodeId inode{}; builder.trace().inodes.has(inode); inode = InodeId{index_of(inode) + 1}) {
    if (builder.type(inode) != FileType::kSymlink) continue;
    const std::string& text = builder.trace().inodes[inode].target;
    if (path_starts_with(text, "/proc")) continue;  // where that leads depends on who asks
    const std::string link = builder.tree().path(inode);
    const std::string target = locate(lexical_path(real_path(builder, inode), ".."), text);
    if (target.empty() || ignores(recording, link) || root_holding(recording, target)) continue;
    if (changed(target)) recording.note_changed_outside(link, target);
  }
}

}  // namespace walcrash::trace
