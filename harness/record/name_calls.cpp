// Calls that change directories. They run alone even where they seem to lead elsewhere or to fail:
// otherwise the next change could redirect them. Their outcome is read from the disk, which also
// knows it when the caller was killed halfway.
#include <fcntl.h>

#include <cstdio>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/record/disk.h"
#include "walcrash/record/held_call.h"

namespace walcrash::record {
namespace {

using trace::Entry;
using trace::Family;
using trace::InodeId;

constexpr std::string_view kEdgeAdvice =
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
    if (entry) paths.push_back(call.journal().tree().path(*entry));
  }
  return paths.empty() || call.admit(family, std::move(paths));
}

void create(HeldCall& call, const tracer::Resolved& place, Family family) {
  Journal& journal = call.journal();
  const std::optional<Entry> entry = journal.entry(place);
  if (!admit(call, family, {entry}) || call.run().value_or(0) < 0 || place.file) return;
  const tracer::Handle made = look_again(place);
  if (!made) return;
  if (!entry) return journal.disown(made);
  const std::string path = journal.tree().path(*entry);
  if (S_ISCHR(made.status.st_mode) || S_ISBLK(made.status.st_mode)) {
    call.refuse("makes the device " + path, "Make it elsewhere, or --ignore it");
  }
  call.log(trace::Create{*entry, journal.adopt(made, path)});
}

void create_nameless(HeldCall& call, const tracer::Handle& directory) {
  Journal& journal = call.journal();
  const std::optional<InodeId> parent = journal.find(directory);
  if (parent && !call.admit(Family::kOpen, *parent)) return;
  const auto fd = static_cast<int>(call.run().value_or(-1));
  const tracer::Handle made = call.session().descriptors.get(call.tracee(), fd).file;
  if (!made) return;
  if (parent) {
    journal.adopt(made, journal.tree().path(*parent));
  } else {
    journal.disown(made);
  }
}

void log_emptied(HeldCall& call, const tracer::Handle& file) {
  const std::optional<InodeId> inode = call.journal().find(file);
  if (!inode || !S_ISREG(file.status.st_mode) || status_now(file).st_size != 0) return;
  call.log(trace::Truncate{*inode, 0});
  call.session().space.release(*inode, {});
  call.log_permissions(*inode, file);
}

void keep_root(HeldCall& call, const tracer::Resolved& place) {
  if (call.journal().find(place.file) != trace::Roots::kFirst) return;
  call.refuse("moves or removes the directory under test itself", "Give its parent as --dir");
}

// A glob with a slash can match what is below a directory under one of its names only.
void keep_ignored(HeldCall& call, const tracer::Handle& moved, const std::string& from,
                  const std::string& to) {
  const Journal& journal = call.journal();
  if (!moved || !S_ISDIR(moved.status.st_mode) || journal.trace().recording.ignored.empty()) return;
  for (const std::string& name : list_directory(AT_FDCWD, moved.link(), to)) {
    const std::string before = child_path(from, name);
    const std::string after = child_path(to, name);
    if (journal.ignores(before) != journal.ignores(after)) {
      call.refuse(fmt::format("moves {} to {}, across the edge of --ignore", before, after),
                  kEdgeAdvice);
    }
    if (journal.ignores(after)) continue;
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
  const std::optional<InodeId> inode = call.journal().find(place.file);
  if (inode && !call.admit(Family::kOpen, *inode)) return;
  if ((flags & (O_CREAT | O_TRUNC)) == 0) return;
  if (call.run().value_or(0) >= 0 && (flags & O_TRUNC) != 0) log_emptied(call, place.file);
}

void on_open_by_handle(HeldCall& call) {
  const auto fd = static_cast<int>(call.run().value_or(-1));
  log_emptied(call, call.session().descriptors.get(call.tracee(), fd).file);
}

void on_create(HeldCall& call) {
  const tracer::Op op = call.args().op();
  const tracer::Resolved place = call.first();
  if (op == tracer::Op::kBind && !tracer::first_operand(call.tracee(), call.args())) return;
  const Family other = op == tracer::Op::kSymlink ? Family::kSymlink : Family::kOpen;
  create(call, place, op == tracer::Op::kMkdir ? Family::kMkdir : other);
}

void on_link(HeldCall& call) {
  Journal& journal = call.journal();
  const tracer::Resolved from = call.first();
  const tracer::Resolved to = call.second();
  const std::optional<InodeId> inode = journal.find(from.file);
  const std::optional<Entry> entry = journal.entry(to);
  if (entry && !admit(call, Family::kLink, {journal.entry(from), entry})) return;
  if (!run_changes(call, to)) return;
  journal.recount(from.file);
  if (!entry) return;
  if (!inode) {
    call.refuse("links an outside or ignored file as " + journal.tree().path(*entry), kEdgeAdvice);
  }
  call.log(trace::Link{*entry, *inode});
}

void on_unlink(HeldCall& call) {
  const tracer::Resolved place = call.first();
  const std::optional<Entry> entry = call.journal().entry(place);
  if (!admit(call, Family::kUnlink, {entry}) || !run_changes(call, place)) return;
  keep_root(call, place);
  call.journal().recount(place.file);
  if (entry) call.log(trace::Unlink{*entry});
}

void on_rename(HeldCall& call) {
  Journal& journal = call.journal();
  const tracer::Resolved from = call.first();
  const tracer::Resolved to = call.second();
  const std::optional<Entry> source = journal.entry(from);
  const std::optional<Entry> target = journal.entry(to);
  if (!admit(call, Family::kRename, {source, target}) || !run_changes(call, to)) return;
  keep_root(call, from);
  keep_root(call, to);
  journal.recount(to.file);
  if (!source && !target) return;

  const std::string old_path = source ? journal.tree().path(*source) : from.name;
  const std::string new_path = target ? journal.tree().path(*target) : to.name;
  if (!source || !target) {
    call.refuse(fmt::format("moves {} to {}, across the edge of the directory or of --ignore",
                            old_path, new_path),
                kEdgeAdvice);
  }
  const std::uint64_t flags = call.args()[tracer::Arg::kFlags];
  if ((flags & RENAME_WHITEOUT) != 0) {
    call.refuse("leaves a whiteout at " + old_path, "Rename without RENAME_WHITEOUT");
  }
  const bool exchange = (flags & RENAME_EXCHANGE) != 0;
  keep_ignored(call, from.file, old_path, new_path);
  if (exchange) keep_ignored(call, to.file, new_path, old_path);
  call.log(trace::Rename{*source, *target, exchange});
}

}  // namespace walcrash::record
