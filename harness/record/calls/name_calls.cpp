// Calls that change directories. They run alone even where they seem to lead elsewhere or to fail:
// otherwise the next change could redirect them. Their outcome is read from the disk, which also
// knows it when the caller was killed halfway.
#include <fcntl.h>

#include <cstdio>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/record/calls/held_call.h"
#include "walcrash/record/disk.h"

namespace walcrash::record {
namespace {

using trace::Entry;
using trace::Family;
using trace::InodeId;

constexpr std::string_view kBoundaryAdvice =
    "Choose --dir and --ignore so that both names are inside, or both outside";

tracer::Handle look_again(const tracer::Resolved& place) {
  return place.directory ? tracer::Handle::open(place.directory.fd.get(), place.name, false)
                         : tracer::Handle{};
}

// Runs the call, and tells whether `place` has changed by it.
bool run_changes(HeldCall& call, const tracer::Resolved& place) {
  if (call.run().value_or(0) < 0 || !place.directory) return false;
  const tracer::Handle now = look_again(place);
  return now && place.file ? now.id() != place.file.id() : now || place.file;
}

bool admit(HeldCall& call, Family family, std::initializer_list<std::optional<Entry>> entries) {
  std::vector<std::string> paths;
  for (const std::optional<Entry>& entry : entries) {
    if (entry) paths.push_back(call.writer().tree().path(*entry));
  }
  return paths.empty() || call.admit(family, std::move(paths));
}

void log_directory_sync(HeldCall& call, const tracer::Resolved& place, Entry changed) {
  const auto kind = call.recorder().synchrony.directory_sync(changed.directory, place.directory);
  if (kind) call.log(trace::Sync{*kind, changed.directory, {}, call.writer().now()});
}

void create(HeldCall& call, const tracer::Resolved& place, Family family) {
  TraceWriter& writer = call.writer();
  const std::optional<Entry> entry = writer.entry(place);
  if (!admit(call, family, {entry}) || call.run().value_or(0) < 0 || place.file) return;
  const tracer::Handle made = look_again(place);
  if (!made) return;
  if (!entry) {
    if (S_ISREG(made.status.st_mode)) call.recorder().written_outside.renamed(place);
    return writer.disown(made);
  }
  const std::string path = writer.tree().path(*entry);
  if (S_ISCHR(made.status.st_mode) || S_ISBLK(made.status.st_mode)) {
    call.refuse("makes the device " + path, "Make it elsewhere, or --ignore it");
  }
  call.log(trace::Create{*entry, writer.adopt(made, entry->directory, path)});
  log_directory_sync(call, place, *entry);
}

void create_nameless(HeldCall& call, const tracer::Handle& directory) {
  TraceWriter& writer = call.writer();
  const std::optional<InodeId> parent = writer.find(directory);
  if (parent && !call.admit(Family::kOpen, *parent)) return;
  const auto fd = static_cast<int>(call.run().value_or(-1));
  const tracer::Handle made = call.recorder().descriptors.get(call.tracee(), fd).file;
  if (!made) return;
  if (parent) {
    writer.adopt(made, *parent, writer.tree().path(*parent));
  } else {
    writer.disown(made);
  }
}

void log_emptied(HeldCall& call, const tracer::Handle& file) {
  const std::optional<InodeId> inode = call.writer().find(file);
  if (!inode) call.recorder().written_outside.wrote(file);
  if (!inode || !S_ISREG(file.status.st_mode) || status_now(file).st_size != 0) return;
  call.log_truncation(*inode, file);
}

void keep_root(HeldCall& call, const tracer::Resolved& place) {
  const std::optional<InodeId> inode = call.writer().find(place.file);
  if (!inode || !call.writer().trace().roots.contains(*inode)) return;
  call.refuse("moves or removes the directory under test itself", "Give its parent as --dir");
}

// Answers as two filesystems do, if the inode and the directory lie on two.
bool crosses_filesystems(HeldCall& call, std::optional<InodeId> inode, const tracer::Resolved& to) {
  TraceWriter& writer = call.writer();
  const std::optional<InodeId> directory = writer.find(to.directory);
  if (!inode || !directory) return false;
  const InodeId source = writer.trace().roots.holding(*inode);
  const InodeId target = writer.trace().roots.holding(*directory);
  if (source == target) return false;
  writer.warn_once(
      fmt::format("{} to {}", call.args().call->name,
                  child_path(writer.tree().path(*directory), to.name)),
      "got EXDEV, as every rename or link from one directory under test to another does. If they "
      "are to share a filesystem, give one --dir that holds both.");
  call.answer(-EXDEV);
  return true;
}

// A glob with a slash can match what is below a directory under one of its names only.
void keep_ignored(HeldCall& call, const tracer::Handle& moved, const std::string& from,
                  const std::string& to) {
  const TraceWriter& writer = call.writer();
  if (!moved || !S_ISDIR(moved.status.st_mode) || writer.trace().recording.ignored.empty()) return;
  for (const std::string& name : list_directory(AT_FDCWD, moved.link(), to)) {
    const std::string before = child_path(from, name);
    const std::string after = child_path(to, name);
    if (writer.ignores(before) != writer.ignores(after)) {
      call.refuse(fmt::format("moves {} to {}, across the boundary of --ignore", before, after),
                  kBoundaryAdvice);
    }
    if (writer.ignores(after)) continue;
    keep_ignored(call, tracer::Handle::open(moved.fd.get(), name, false), before, after);
  }
}

}  // namespace

void on_open(HeldCall& call) {
  const int flags = tracer::open_flags(call.tracee(), call.args());
  const bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
  if (!nameless && (flags & (O_CREAT | O_TRUNC | O_ACCMODE)) == 0) return;
  const tracer::Resolved place = call.first();
  if (nameless) return create_nameless(call, place.file);
  if (!place.file) return create(call, place, Family::kOpen);
  // Opening a FIFO or a device may wait for another process.
  if (!S_ISREG(place.file.status.st_mode)) return;
  const std::optional<InodeId> inode = call.writer().find(place.file);
  if (inode && !call.admit(Family::kOpen, *inode)) return;
  if ((flags & (O_CREAT | O_TRUNC)) == 0) return;
  if (call.run().value_or(0) >= 0 && (flags & O_TRUNC) != 0) log_emptied(call, place.file);
}

void on_open_by_handle(HeldCall& call) {
  const auto fd = static_cast<int>(call.run().value_or(-1));
  log_emptied(call, call.recorder().descriptors.get(call.tracee(), fd).file);
}

void on_create(HeldCall& call) {
  const tracer::Op op = call.args().op();
  const tracer::Resolved place = call.first();
  if (op == tracer::Op::kBind && !tracer::first_operand(call.tracee(), call.args())) return;
  const Family other = op == tracer::Op::kSymlink ? Family::kSymlink : Family::kOpen;
  create(call, place, op == tracer::Op::kMkdir ? Family::kMkdir : other);
}

void on_link(HeldCall& call) {
  TraceWriter& writer = call.writer();
  const tracer::Resolved from = call.first();
  const tracer::Resolved to = call.second();
  const std::optional<InodeId> inode = writer.find(from.file);
  const std::optional<Entry> entry = writer.entry(to);
  if (!to.file && crosses_filesystems(call, inode, to)) return;
  if (entry && !admit(call, Family::kLink, {writer.entry(from), entry})) return;
  if (!run_changes(call, to)) return;
  writer.recount(from.file);
  if (!entry) return call.recorder().written_outside.renamed(to);
  if (!inode) {
    call.refuse("links an outside or ignored file as " + writer.tree().path(*entry),
                kBoundaryAdvice);
  }
  call.log(trace::Link{*entry, *inode});
  log_directory_sync(call, to, *entry);
}

void on_unlink(HeldCall& call) {
  const tracer::Resolved place = call.first();
  const std::optional<Entry> entry = call.writer().entry(place);
  if (!admit(call, Family::kUnlink, {entry}) || !run_changes(call, place)) return;
  keep_root(call, place);
  call.writer().recount(place.file);
  if (!entry) return call.recorder().written_outside.renamed(place);
  call.log(trace::Unlink{*entry});
  log_directory_sync(call, place, *entry);
}

void on_rename(HeldCall& call) {
  TraceWriter& writer = call.writer();
  const tracer::Resolved from = call.first();
  const tracer::Resolved to = call.second();
  const std::optional<Entry> source = writer.entry(from);
  const std::optional<Entry> target = writer.entry(to);
  if (crosses_filesystems(call, writer.find(from.directory), to)) return;
  if (!admit(call, Family::kRename, {source, target}) || !run_changes(call, to)) return;
  keep_root(call, from);
  keep_root(call, to);
  writer.recount(to.file);
  if (!source && !target) {
    call.recorder().written_outside.renamed(from);
    return call.recorder().written_outside.renamed(to);
  }

  const std::string old_path = source ? writer.tree().path(*source) : from.name;
  const std::string new_path = target ? writer.tree().path(*target) : to.name;
  if (!source || !target) {
    call.refuse(fmt::format("moves {} to {}, across the boundary of the directory or of --ignore",
                            old_path, new_path),
                kBoundaryAdvice);
  }
  const std::uint64_t flags = call.args()[tracer::Arg::kFlags];
  if ((flags & RENAME_WHITEOUT) != 0) {
    call.refuse("leaves a whiteout at " + old_path, "Rename without RENAME_WHITEOUT");
  }
  const bool exchange = (flags & RENAME_EXCHANGE) != 0;
  keep_ignored(call, from.file, old_path, new_path);
  if (exchange) keep_ignored(call, to.file, new_path, old_path);
  call.log(trace::Rename{*source, *target, exchange});
  log_directory_sync(call, to, *target);
  if (source->directory != target->directory) log_directory_sync(call, from, *source);
}

}  // namespace walcrash::record
