#include "walcrash/record/trace_writer.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/record/disk.h"

namespace walcrash::record {

using trace::InodeId;

TraceWriter::TraceWriter(Snapshot start)
    : Builder(std::move(start.trace)), roots_(std::move(start.roots)) {
  for (const auto& [id, inode] : start.followed)
    files_.emplace_hint(files_.end(), id, Followed{inode});
}

void TraceWriter::warn_once(std::string_view start, std::string_view rest) {
  std::vector<std::string>& warnings = trace().recording.warnings;
  if (std::ranges::none_of(warnings, [&](const std::string& old) { return old.ends_with(rest); })) {
    warnings.push_back(fmt::format("{} {}", start, rest));
  }
}

void TraceWriter::note(const std::string& sentence) {
  std::vector<std::string>& notes = trace().recording.notes;
  if (std::ranges::count(notes, sentence) == 0) notes.push_back(sentence);
}

void TraceWriter::catch_up(const trace::Origin& origin, InodeId inode, int fd) {
  struct stat status{};
  if (::fstat(fd, &status) != 0) fail_errno("cannot examine {}", tree().path(inode));
  const auto size = static_cast<std::uint64_t>(status.st_size);
  for_each_difference(fd, size, tree(), inode, [&](std::uint64_t offset, std::string_view bytes) {
    add(origin, trace::Write{inode, offset, trace().payloads->add(bytes)});
  });
  if (tree().node(inode).size != size) add(origin, trace::Truncate{inode, size});
}

std::optional<InodeId> TraceWriter::find(const tracer::Handle& file) const {
  const auto found = file ? files_.find(file.id()) : files_.end();
  if (found == files_.end() || (found->second.nameless && file.status.st_nlink > 0)) return {};
  return found->second.inode;
}

std::optional<trace::Entry> TraceWriter::entry(const tracer::Resolved& place) {
  const std::optional<InodeId> directory = find(place.directory);
  if (!directory) return std::nullopt;
  const std::string path = child_path(tree().path(*directory), place.name);
  if (ignores(path)) return std::nullopt;
  const trace::Entry entry = Builder::entry(*directory, place.name);
  const std::optional<InodeId> expected = tree().lookup(entry);
  if (expected != find(place.file) || expected.has_value() != static_cast<bool>(place.file)) {
    fail(
        "self-check: {} was made, replaced or removed by no recorded call. Stop whatever else is "
        "using the directory, or --ignore that path",
        path);
  }
  return entry;
}

InodeId TraceWriter::adopt(const tracer::Handle& file, InodeId directory, const std::string& path) {
  const InodeId inode = trace().inodes.add(inode_of(file, trace().names, path));
  trace().roots.put(inode, trace().roots.holding(directory));
  files_[file.id()] = {inode, file.status.st_nlink == 0};
  return inode;
}

void TraceWriter::recount(const tracer::Handle& file) {
  const std::optional<InodeId> inode = find(file);
  if (!inode) return;
  const struct stat status = status_now(file);
  files_.at(file.id()).nameless = status.st_nlink == 0;
  trace().inodes[*inode].modified = modified_at(status);
}

}  // namespace walcrash::record
