#include "walcrash/import/step.h"

#include "walcrash/base/error.h"

namespace walcrash::import {
namespace {

bool is_cwd(const Value* descriptor) {
  return descriptor == nullptr || descriptor->has("AT_FDCWD");
}

std::shared_ptr<OpenFile> find_file(const Task& task, const Value* descriptor) {
  if (is_cwd(descriptor)) return nullptr;
  const auto found = task.descriptors->find(descriptor->number());
  return found == task.descriptors->end() ? nullptr : found->second.file;
}

}  // namespace

Step::Step(World& shared, const LoggedCall& made, const Task& by)
    : world(shared),
      call(made),
      task(by),
      began(shared.directory.now()),
      first_(find_file(by, made.find(Arg::kFd))),
      second_(find_file(by, made.find(Arg::kNewFd))) {}

OpenFile* Step::file(Arg arg) const {
  const Value& descriptor = call[arg];
  if (!descriptor.path) {
    fail("descriptor {} has no path, so the log was made without -y; use `{}`", descriptor.text,
         kStraceCommand);
  }
  OpenFile* known = known_file(arg).get();
  const bool inside = world.paths.is_inside(*descriptor.path);
  if (inside && (known == nullptr || !known->place.inode)) {
    fail(
        "descriptor {} is {}, but the log does not show how it was opened, so its position and "
        "flags are unknown; open it inside the traced program",
        descriptor.text, *descriptor.path);
  }
  return known;
}

Resolved Step::resolve(Arg descriptor, const Value* given, bool follow) const {
  const std::string path = given == nullptr ? "" : given->string();
  const Value* value = call.find(descriptor);
  Place start = is_cwd(value) ? task.context->cwd : Place{};
  if (path.starts_with('/')) {
    start = {};
  } else if (!is_cwd(value) && known_file(descriptor)) {
    start = known_file(descriptor)->place;
  } else if (!is_cwd(value) && path.empty()) {
    file(descriptor);
  } else if (value != nullptr && value->path && !start.inode) {
    // The log's own word for a directory is free of symlinks.
    start = world.paths.resolve(task, {}, *value->path, false).place;
  }
  Resolved resolved = world.paths.resolve(task, std::move(start), path, follow);
  world.met_directory |= resolved.is_inside();
  return resolved;
}

Resolved Step::first(int open_flags) const {
  const Value* path = call.find(Arg::kPath);
  return resolve(Arg::kFd, path,
                 tracer::follows_link(call.numbers({Arg::kAtFlags}), open_flags,
                                      path == nullptr ? "" : path->string()));
}

Resolved Step::second() const {
  return resolve(Arg::kNewFd, call.find(Arg::kNewName), false);
}

void Step::require_existing(const Resolved& resolved) const {
  if (resolved.entry && !resolved.place.inode) world.directory.refuse_missing(*resolved.entry);
}

const Value& Step::result() const {
  if (!call.result) fail("it has no result");
  return *call.result;
}

Handler handler_of(const LoggedCall& call) {
  if (call.aside() != Aside::kNone && call.aside() != Aside::kStream) return apply_aside;
  switch (call.op()) {
    case Op::kOpen: return apply_open;
    case Op::kWrite: return apply_write;
    case Op::kCopy: return apply_copy;
    case Op::kTruncate: return apply_truncate;
    case Op::kFallocate: return apply_fallocate;
    case Op::kMkdir:
    case Op::kMknod:
    case Op::kBind:
    case Op::kSymlink: return apply_create;
    case Op::kLink: return apply_link;
    case Op::kUnlink:
    case Op::kRmdir: return apply_unlink;
    case Op::kRename: return apply_rename;
    case Op::kChmod:
    case Op::kSetXattr: return apply_permissions;
    case Op::kFsync:
    case Op::kFdatasync:
    case Op::kSyncFileRange:
    case Op::kSyncfs:
    case Op::kMsync: return apply_sync;
    case Op::kRead: return apply_read;
    case Op::kSeek: return apply_seek;
    case Op::kStat: return call.form->position(Arg::kFd) ? apply_stat : nullptr;
    case Op::kIoctl: return apply_ioctl;
    case Op::kMap:
    case Op::kRemap:
    case Op::kAdvise:
    case Op::kProtect: return apply_mapping;
    case Op::kExecute: return apply_execute;
    case Op::kOpaque: return apply_aside;  // which refuses it
    case Op::kExit: return apply_exit;
    default: return nullptr;
  }
}

}  // namespace walcrash::import
