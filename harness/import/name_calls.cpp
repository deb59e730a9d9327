// Calls that make, move and remove names, and that change modes.
#include <fcntl.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/import/step.h"
#include "walcrash/trace/attributes.h"

namespace walcrash::import {
namespace {

using trace::FileType;
using trace::InodeId;

constexpr std::uint32_t kSetGroup = 02000;

// As in "0644" or "S_IFIFO|S_ISGID|0644".
std::uint32_t mode_of(const Value& value) {
  const Value digits{.text = std::string(split(value.text, '|').back())};
  return (digits.count() & 07777U) | (value.has("S_ISUID") ? 04000U : 0U) |
         (value.has("S_ISGID") ? kSetGroup : 0U) | (value.has("S_ISVTX") ? 01000U : 0U);
}

// The log does not show the program's user: a new file gets its directory's owner.
InodeId add_inode(const Step& step, InodeId parent, trace::Inode inode) {
  const trace::Permissions above = step.world.directory.tree().node(parent).permissions;
  std::uint32_t mode = inode.permissions.mode;
  if (inode.type != FileType::kSymlink) mode &= ~step.task.context->umask;
  if (inode.type == FileType::kDirectory) mode = (mode & 01777U) | (above.mode & kSetGroup);
  inode.permissions = {mode, above.user, above.group};
  return step.world.directory.trace().inodes.add(std::move(inode));
}

const Value& open_argument(const Step& step, Arg arg, std::string_view key) {
  const Value* how = step.call.find(Arg::kOpenHow);
  if (how == nullptr) return step.call[arg];
  const Value* field = how->find(key);
  if (field == nullptr) fail("its {} are missing", key);
  return *field;
}

// Holds the path against the one that -y shows for the new descriptor.
Resolved opened(const Step& step, int flags) {
  const std::optional<std::string>& real = step.result().path;
  if (!real)
    fail("its result has no path, so the log was made without -y; use `{}`", kStraceCommand);
  Resolved found = step.first(flags);
  if (step.world.paths.is_inside(*real) && !found.is_inside()) {
    step.world.paths.learn_link(found.place.outside, *real);
    found = step.first(flags);
  }
  // An unnamed file's made-up name may match a glob of --ignore.
  if (step.world.paths.is_inside(*real) != found.is_inside() && (flags & O_TMPFILE) != O_TMPFILE) {
    fail("it opened {}, which is not where its path leads in --before", *real);
  }
  return found;
}

[[noreturn]] void refuse_crossing(const Step& step) {
  fail("{} and {} are on different sides of the boundary of the directory or of --ignore",
       step.call[Arg::kPath].string(), step.call[Arg::kNewName].string());
}

// The owner's, the group's or the mask's, and the others' bits of an access list.
std::uint32_t mode_in_acl(std::string_view acl) {
  constexpr std::size_t kHeader = 4;
  constexpr std::size_t kEntry = 8;
  std::uint32_t mode = 0;
  for (std::size_t at = kHeader; at + kEntry <= acl.size(); at += kEntry) {
    const std::uint32_t bits = static_cast<unsigned char>(acl[at + 2]) & 7U;
    switch (acl[at]) {
      case 0x01: mode |= bits << 6U; break;
      case 0x04:
      case 0x10: mode = (mode & ~070U) | bits << 3U; break;
      case 0x20: mode |= bits; break;
      default: break;
    }
  }
  return mode;
}

// An access list sets the mode, and is kept only if it says more than that.
void change_attribute(const Step& step, trace::Permissions& permissions) {
  constexpr std::size_t kPlainAclSize = 28;
  const LoggedCall& call = step.call;
  const std::string& name = call[Arg::kAttribute].string();
  if (!trace::is_recorded_attribute(name)) return;
  trace::Names& names = step.world.directory.trace().names;
  trace::Attributes attributes = trace::attributes_of(names, permissions.attributes);
  attributes.erase(name);
  if (call.name() == "setxattrat") fail("its value cannot be imported; use `walcrash record`");
  if (const Value* given = call.find(Arg::kBuffer)) {
    std::string value = given->bytes.value_or("");
    const std::uint64_t size = call[Arg::kLength].count();
    // strace leaves out a last zero byte, and ends what it has cut off with dots.
    if (value.size() + 1 == size && !given->text.ends_with("...")) value += '\0';
    if (value.size() != size) fail("its value is cut off; use `{}`", kStraceCommand);
    const bool is_acl = name == "system.posix_acl_access";
    if (is_acl && size >= kPlainAclSize)
      permissions.mode = (permissions.mode & ~0777U) | mode_in_acl(value);
    if (!is_acl || size > kPlainAclSize) attributes[name] = std::move(value);
  }
  permissions.attributes = trace::intern_attributes(names, attributes);
}

void change_owner(std::uint32_t& owner, const Value& value) {
  const auto id = static_cast<std::uint32_t>(value.number());
  if (id != ~0U) owner = id;
}

}  // namespace

void apply_open(const Step& step) {
  Directory& directory = step.world.directory;
  const int flags = step.call.form->name == "creat"
                        ? O_WRONLY | O_CREAT | O_TRUNC
                        : flag_bits(open_argument(step, Arg::kFlags, "flags"));
  const auto has = [flags](int bits) { return (flags & bits) == bits; };
  if (const Value* how = step.call.find(Arg::kOpenHow);
      how != nullptr && open_argument(step, Arg::kOpenHow, "resolve").has("RESOLVE_IN_ROOT")) {
    fail("RESOLVE_IN_ROOT cannot be imported; use `walcrash record`");
  }
  Resolved found = opened(step, flags);
  const std::int64_t fd = step.result().number();
  step.task.descriptors->erase(fd);
  if (!found.is_inside() && !found.place.is_stdout) {
    if ((flags & O_ACCMODE) != O_RDONLY) step.world.paths.opened_to_write(found.place.outside);
    return;
  }

  const auto make_file = [&](InodeId parent) {
    return add_inode(step, parent,
                     {.permissions = {mode_of(open_argument(step, Arg::kMode, "mode"))}});
  };
  std::optional<InodeId>& inode = found.place.inode;
  if (found.entry && has(O_CREAT) && (!inode || has(O_EXCL))) {
    inode = make_file(found.entry->directory);
    step.emit(trace::Create{*found.entry, *inode});
  } else if (inode && has(O_TMPFILE)) {
    inode = make_file(*inode);
  } else if (inode && has(O_TRUNC) && !has(O_PATH) && directory.type(*inode) == FileType::kFile) {
    step.emit(trace::Truncate{*inode, 0});
  }
  step.require_existing(found);

  const OpenFile file{found.place, ++step.world.files_opened, 0, flags};
  (*step.task.descriptors)[fd] = {std::make_shared<OpenFile>(file), has(O_CLOEXEC)};
}

void apply_create(const Step& step) {
  const LoggedCall& call = step.call;
  const Op op = call.op();
  const Value* path =
      op == Op::kBind ? call[Arg::kSocketAddress].find("sun_path") : &call[Arg::kPath];
  if (path == nullptr || path->text.starts_with('@')) return;  // no socket, or an abstract one
  const Resolved found = step.resolve(Arg::kFd, path, false);
  if (!found.entry) {
    if (found.place.inode) fail("the directory under test is made by the program; make it before");
    step.world.paths.changed_outside(found.place.outside,
                                     op == Op::kSymlink ? call[Arg::kBuffer].bytes : std::nullopt);
    return;
  }
  trace::Inode inode{
      .permissions = {call.find(Arg::kMode) != nullptr ? mode_of(call[Arg::kMode]) : 0777}};
  if (op == Op::kMkdir) {
    inode.type = FileType::kDirectory;
  } else if (op == Op::kSymlink) {
    inode.type = FileType::kSymlink;
    inode.target = call[Arg::kBuffer].string();
  } else if (op == Op::kBind || call[Arg::kMode].has("S_IFSOCK")) {
    inode.type = FileType::kSocket;
  } else if (call[Arg::kMode].has("S_IFIFO")) {
    inode.type = FileType::kFifo;
  } else if (call[Arg::kMode].has("S_IFCHR") || call[Arg::kMode].has("S_IFBLK")) {
    fail("a device is not modelled");
  }
  const InodeId made = add_inode(step, found.entry->directory, std::move(inode));
  step.emit(trace::Create{*found.entry, made});
}

void apply_link(const Step& step) {
  const Resolved from = step.first();
  const Resolved to = step.second();
  step.require_existing(from);
  if (from.place.inode && to.entry) {
    step.emit(trace::Link{*to.entry, *from.place.inode});
  } else if (from.place.inode || to.entry) {
    refuse_crossing(step);
  } else {
    step.world.paths.changed_outside(to.place.outside);
  }
}

void apply_unlink(const Step& step) {
  const Resolved found = step.first();
  if (found.entry) {
    step.emit(trace::Unlink{*found.entry});
  } else if (found.place.inode) {
    fail("it removes the directory under test");
  } else {
    step.world.paths.changed_outside(found.place.outside);
  }
}

void apply_rename(const Step& step) {
  const Resolved from = step.first();
  const Resolved to = step.second();
  if (from.entry && to.entry) {
    if (step.call.has_flag("RENAME_WHITEOUT")) fail("RENAME_WHITEOUT is not modelled");
    step.require_existing(from);
    if (from.place.inode == to.place.inode) return;
    step.emit(trace::Rename{*from.entry, *to.entry, step.call.has_flag("RENAME_EXCHANGE")});
    return;
  }
  if (from.entry || to.entry) refuse_crossing(step);
  for (const Place& place : {from.place, to.place}) {
    if (place.inode || step.world.paths.holds_root(place.outside)) {
      fail("it moves the directory under test");
    }
    step.world.paths.changed_outside(place.outside);
  }
}

void apply_permissions(const Step& step) {
  const LoggedCall& call = step.call;
  const Op op = call.op();
  const Resolved found = step.first();
  step.require_existing(found);
  if (!found.place.inode) return;
  Directory& directory = step.world.directory;
  const trace::Permissions before = directory.tree().node(*found.place.inode).permissions;
  trace::Permissions after = before;
  if (call.form->position(Arg::kMode)) {
    after.mode = mode_of(call[Arg::kMode]);
  } else if (op == Op::kSetXattr) {
    change_attribute(step, after);
  } else {
    change_owner(after.user, call[Arg::kUser]);
    change_owner(after.group, call[Arg::kGroup]);
    if (directory.type(*found.place.inode) != FileType::kDirectory) {
      after.mode &= (after.mode & 010U) != 0 ? 01777U : 03777U;
    }
  }
  if (after != before) step.emit(trace::SetPermissions{*found.place.inode, after});
}

}  // namespace walcrash::import
