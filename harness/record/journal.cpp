#include "walcrash/record/journal.h"

#include "walcrash/base/error.h"
#include "walcrash/record/disk.h"

namespace walcrash::record {

using trace::InodeId;

Journal::Journal(Snapshot start)
    : trace_(std::move(start.trace)), tree_(trace_), root_(std::move(start.root)) {
  for (const auto& [id, inode] : start.followed)
    files_.emplace_hint(files_.end(), id, Followed{inode});
}

void Journal::log(const Origin& origin, const trace::Action& action) {
  tree_.apply(action);
  trace_.add_event({action, origin.call, origin.process, origin.site});
}

void Journal::catch_up(const Origin& origin, InodeId inode, int fd) {
  struct stat status{};
  if (::fstat(fd, &status) != 0) fail_errno("cannot examine {}", tree_.path(inode));
  const auto size = static_cast<std::uint64_t>(status.st_size);
  for_each_difference(fd, size, tree_, inode, [&](std::uint64_t offset, std::string_view bytes) {
    log(origin, trace::Write{inode, offset, trace_.payloads->add(bytes)});
  });
  if (tree_.node(inode).size != size) log(origin, trace::Truncate{inode, size});
}

std::optional<InodeId> Journal::find(const tracer::Handle& file) const {
  const auto found = file ? files_.find(file.id()) : files_.end();
  if (found == files_.end() || (found->second.nameless && file.status.st_nlink > 0)) return {};
  return found->second.inode;
}

std::optional<trace::Entry> Journal::entry(const tracer::Resolved& place) {
  const std::optional<InodeId> directory = find(place.directory);
  if (!directory) return std::nullopt;
  const std::string path = child_path(tree_.path(*directory), place.name);
  if (ignores(path)) return std::nullopt;
  const trace::Entry entry{*directory, trace_.names.intern(place.name)};
  const std::optional<InodeId> expected = tree_.lookup(entry);
  if (expected != find(place.file) || expected.has_value() != static_cast<bool>(place.file)) {
    fail(
        "self-check: {} was made, replaced or removed by no recorded call. Stop whatever else is "
        "using the directory, or --ignore that path",
        path);
  }
  return entry;
}

bool Journal::ignores(const std::string& path) const {
  return matches_any(trace_.recording.ignored, path);
}

InodeId Journal::adopt(const tracer::Handle& file, const std::string& path) {
  const InodeId inode = trace_.inodes.add(inode_of(file, path));
  files_[file.id()] = {inode, file.status.st_nlink == 0};
  return inode;
}

void Journal::recount(const tracer::Handle& file) {
  if (find(file)) files_.at(file.id()).nameless = status_now(file).st_nlink == 0;
}

}  // namespace walcrash::record
