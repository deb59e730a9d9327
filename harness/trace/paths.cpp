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
    const std::string link = builder.tree().path(inode);
    const std::string target = locate(lexical_path(recording.directory, link + "/.."),
                                      builder.trace().inodes[inode].target);
    if (target.empty() || ignores(recording, link) ||
        path_starts_with(target, recording.directory)) {
      continue;
    }
    if (changed(target)) recording.note_changed_outside(link, target);
  }
}

}  // namespace walcrash::trace
