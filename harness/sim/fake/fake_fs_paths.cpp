// The fake filesystem's calls on paths.
#include <cerrno>

#include "walcrash/sim/fake/fake_fs.h"

namespace walcrash::sim {

using trace::Family;

trace::Entry FakeFs::entry(const PathEnd& place) {
  return recorder_ != nullptr ? recorder_->builder_.entry(place.directory, place.name)
                              : trace::Entry{};
}

InodeId FakeFs::create(std::string_view call, const PathEnd& place, trace::FileType type,
                       Where where) {
  const InodeId inode = tree_.make(type);
  tree_.set(place, inode);
  if (recorder_ != nullptr) recorder_->add_inode(type);
  log_change(call, trace::Create{entry(place), inode}, where);
  return inode;
}

Fs::Result FakeFs::mkdir(std::string_view path, Where where) {
  if (const int error = admit(Family::kMkdir, {path}, where).error) return -error;
  const PathEnd place = tree_.resolve(path);
  if (place.error != 0) return -place.error;
  if (place.inode) return -EEXIST;
  create("mkdirat", place, trace::FileType::kDirectory, where);
  return 0;
}

Fs::Result FakeFs::rename(std::string_view from, std::string_view to, Where where) {
  if (const int error = admit(Family::kRename, {from, to}, where).error) return -error;
  const PathEnd source = tree_.resolve(from);
  const PathEnd target = tree_.resolve(to);
  if (const int error = rename_error(source, target, from, to)) return -error;
  if (source.inode == target.inode) return 0;
  tree_.set(target, source.inode);
  tree_.set(source, std::nullopt);
  log_change("renameat", trace::Rename{entry(source), entry(target)}, where);
  for (std::optional<Descriptor>& open : descriptors_) {
    if (open && open->inode == source.inode) open->path = plain_path(to);
  }
  return 0;
}

int FakeFs::rename_error(const PathEnd& source, const PathEnd& target, std::string_view from,
                         std::string_view to) {
  if (source.error != 0) return source.error;
  if (target.error != 0) return target.error;
  if (source.name.empty() || target.name.empty()) return EBUSY;
  if (!source.inode) return ENOENT;
  const bool moves_directory = tree_.is_directory(*source.inode);
  if (moves_directory && plain_path(to).starts_with(plain_path(from) + "/")) return EINVAL;
  if (!target.inode || target.inode == source.inode) return 0;
  if (!tree_.is_directory(*target.inode)) return moves_directory ? ENOTDIR : 0;
  if (plain_path(from).starts_with(plain_path(to) + "/")) return ENOTEMPTY;
  if (!moves_directory) return EISDIR;
  return tree_.list(*target.inode).empty() ? 0 : ENOTEMPTY;
}

Fs::Result FakeFs::link(std::string_view from, std::string_view to, Where where) {
  if (const int error = admit(Family::kLink, {from, to}, where).error) return -error;
  const PathEnd source = tree_.resolve(from);
  if (const int error = source.missing()) return -error;
  const PathEnd target = tree_.resolve(to);
  if (target.error != 0) return -target.error;
  if (target.inode) return -EEXIST;
  if (tree_.is_directory(*source.inode)) return -EPERM;
  tree_.set(target, source.inode);
  log_change("linkat", trace::Link{entry(target), *source.inode}, where);
  return 0;
}

Fs::Result FakeFs::unlink(std::string_view path, Where where) {
  if (const int error = admit(Family::kUnlink, {path}, where).error) return -error;
  const PathEnd place = tree_.resolve(path);
  if (const int error = place.missing()) return -error;
  if (tree_.is_directory(*place.inode)) return -EISDIR;
  tree_.set(place, std::nullopt);
  log_change("unlinkat", trace::Unlink{entry(place)}, where);
  return 0;
}

Fs::Result FakeFs::access(std::string_view path) {
  return -tree_.resolve(path).missing();
}

Fs::Result FakeFs::size(std::string_view path) {
  const PathEnd place = tree_.resolve(path);
  if (const int error = stat_error(place)) return -error;
  return static_cast<Result>(tree_.file(*place.inode).size());
}

Fs::Result FakeFs::link_count(std::string_view path) {
  const PathEnd place = tree_.resolve(path);
  if (const int error = stat_error(place)) return -error;
  return tree_.link_count(*place.inode);
}

int FakeFs::stat_error(const PathEnd& place) const {
  if (const int error = place.missing()) return error;
  if (tree_.is_directory(*place.inode)) return EISDIR;
  return tree_.type(*place.inode) == trace::FileType::kFile ? 0 : EINVAL;
}

Fs::Result FakeFs::list(std::string_view path, std::vector<std::string>& names) {
  const PathEnd place = tree_.resolve(path);
  if (const int error = place.missing()) return -error;
  if (!tree_.is_directory(*place.inode)) return -ENOTDIR;
  names = tree_.list(*place.inode);
  return 0;
}

}  // namespace walcrash::sim
